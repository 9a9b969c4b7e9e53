// Kernels use the C++ library, lambdas and templates, and host code uses what nvcc gives it with no #include.
#include <algorithm>
#include <array>
#include <complex>
#include <limits>

extern "C" {
#include <assert.h>
}

#include "check.h"

using namespace std;

template <class T>
__host__ __device__ T mixture(T x) {
  return std::sqrt(x) + pow(x, 2) + std::pow(x, T(0.5)) + rsqrt(x) + std::abs(-x) + min(x, T(1)) +
         std::max(x, T(2)) + log2(8) + std::isfinite(x) + fmax(x, 1.0) + std::floor(x / 3) + cospi(x) +
         erfinv(T(0));
}

__global__ void mathematics(int* failed, float four) {
  EXPECT(fabs(mixture(four) - 39.5f) < 1e-4f);
  EXPECT(fabs(mixture<double>(four) - 39.5) < 1e-12);
  static_assert(is_same<decltype(std::exp(four)), float>::value && is_same<decltype(exp(1)), double>::value,
                "");
  EXPECT(std::isinf(numeric_limits<float>::max() * four) && isnan(sqrtf(-four)));
  EXPECT(pow(four * 1e20f, 2) > 1e41 && sizeof pow(four, 2) == 8);
  EXPECT(std::min<int>(warpSize, threadIdx.x + 40) == 32);
  EXPECT(__fadd_ru(four, 1e-20f) > four && __fadd_rd(four, 1e-20f) == four &&
         __fdiv_rz(-1, four - 1) > -1 / 3.);
  EXPECT(__umul64hi(~0ull, (unsigned long long)four) == 3 && __mul64hi(-1, (long long)four) == -1);
}

__global__ void library_types(int* failed, array<int, 3> numbers, float one) {
  EXPECT(get<2>(numbers) == 7 && numbers.size() == 3);
  float2 pair = make_float2(one, 2 * one), copy;
  memcpy(&copy, &pair, sizeof pair);
  EXPECT(copy.y == 2);
#ifndef __NVCC_DIAG_PRAGMA_SUPPORT__  // With nvcc, std::complex is only for the host.
  const complex<float> z(one, 2 * one);
  EXPECT(z * z == complex<float>(-3, 4));
#endif
}

template <class Function>
__global__ void each(int* out, Function function) {
  out[threadIdx.x] = function(threadIdx.x);
}

namespace {
__device__ int scale = 3;
__global__ void scaled(int* failed, int wanted) { EXPECT(scale == wanted); }
}  // namespace

// No kernel calls this, so a target that has no PTX must not mind it.
__device__ void unused() { asm volatile("pmevent 1;"); }

int main() {
  CHECK(fabs(mixture(4.0) - 39.5) < 1e-12, "%f", mixture(4.0));
  CHECK(max(1, 2u) == 2 && min(1.f, 2.) == 1 && rsqrtf(4) == 0.5f && strlen("abc") == 3 && INT_MAX > 0,
        "host functions");
  expect(mathematics, 1, 2, 4.f);
  expect(library_types, 1, 1, array<int, 3>{5, 6, 7}, 1.f);

  // Both passes must give each lambda the same name.
  const Array<int> out(4);
  const int offset = 10;
  each<<<1, 4>>>(out.data(), [=] __device__(int i) { return i + offset; });
  CHECK(out.read()[3] == 13, "the first lambda");
  each<<<1, 4>>>(out.data(), [=] __device__(int i) { return i * offset; });
  CHECK(out.read()[3] == 30, "the second lambda");

  expect(scaled, 1, 1, 3);
  must(cudaMemcpyToSymbol(scale, &offset, sizeof offset));
  expect(scaled, 1, 1, offset);
  return verdict();
}
