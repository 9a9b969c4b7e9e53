// Mathematics from the device library, NVIDIA's shifts and conversions, and atomics.
#include <cassert>
#include <climits>
#include <cmath>

#include "check.h"

// No kernel calls this, so the program builds.
__device__ float approximate_root(float x) {
  asm volatile("sqrt.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

constexpr int functions = 16;

template <class T>
__host__ __device__ void evaluate(T x, T* out) {
  int exponent = 0, quotient = 0;
  const T all[functions - 2] = {std::sin(x),
                                std::cos(x),
                                std::exp(x),
                                std::log(x),
                                std::sqrt(x),
                                std::pow(x, T(1.5)),
                                std::tanh(x),
                                std::erf(x),
                                std::cbrt(x),
                                std::atan2(x, T(2)),
                                std::fmod(x, T(0.7)),
                                std::frexp(x, &exponent),
                                std::remquo(x, T(0.5), &quotient),
                                T(__builtin_sin(x))};
  for (int i = 0; i < functions - 2; ++i) out[i] = all[i];
  out[functions - 2] = 10 * exponent + quotient % 8 + std::modf(x, &out[functions - 1]);
}

template <class T>
__global__ void mathematics(T x, T* out) {
  assert(x > 0);
  evaluate(x, out);
}

template <class T>
void check_mathematics(const char* what, double tolerance) {
  T wanted[functions], *out = zeros<T>(functions);
  evaluate(T(2.6), wanted);
  mathematics<<<1, 1>>>(T(2.6), out);
  wait();
  for (int i = 0; i < functions; ++i) expect(what, i, out[i], wanted[i], tolerance);
}

__global__ void out_of_range(double* out, unsigned amount, float huge) {
  out[0] = 1u << amount;
  out[1] = -8 >> amount;
  out[2] = (1u << warpSize) - 1;
  out[3] = int(huge);
  out[4] = unsigned(-huge);
  out[5] = int(1e20f);
}

struct Totals {
  float single;
  double twice;
  unsigned wrapped, bits;
  int greatest;
};

__global__ void add_up(Totals* totals) {
  extern __shared__ float partial[];
  const int t = threadIdx.x;
  if (t == 0) partial[0] = 0;
  __syncthreads();
  atomicAdd_block(partial, 0.5f);
  __syncthreads();
  if (t == 0) atomicAdd(&totals->single, partial[0]);
  atomicAdd_system(&totals->twice, 0.25);
  atomicInc(&totals->wrapped, 99);
  atomicOr_system(&totals->bits, 1u << t % 20);
  atomicMax(&totals->greatest, t + blockDim.x * blockIdx.x + gridDim.x);
}

int main() {
  check_mathematics<float>("float", 1e-6);
  check_mathematics<double>("double", 1e-15);

  double* edges = zeros<double>(6);
  Totals* totals = zeros<Totals>(1);
  out_of_range<<<1, 1>>>(edges, 40, 1e20f);
  add_up<<<3, 70, sizeof(float)>>>(totals);
  wait();
  const double wanted[] = {0, -1, UINT_MAX, INT_MAX, 0, INT_MAX};
  for (int i = 0; i < 6; ++i) expect("edges", i, edges[i], wanted[i]);
  expect("single", 0, totals->single, 105);
  expect("twice", 0, totals->twice, 52.5);
  expect("wrapped", 0, totals->wrapped, 10);
  expect("bits", 0, totals->bits, 0xfffff);
  expect("greatest", 0, totals->greatest, 212);
  return verdict();
}
