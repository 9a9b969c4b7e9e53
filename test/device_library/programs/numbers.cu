// The SIMD and DPX intrinsics against their definitions on single parts, and complex numbers and constants.
#include <cuComplex.h>
#include <device_launch_parameters.h>
#include <math_constants.h>

#include <algorithm>
#include <cmath>

#include "check.h"

// Each row has a call on the words `a`, `b` and `c`, the type of their parts, and the result's part in terms
// of their parts `x`, `y` and `z`.
// clang-format off
#define COMPARISON(ROW, name, T, holds) ROW(__vset##name(a, b), T, holds) ROW(__vcmp##name(a, b), T, -(holds))
#define SIGNED_OR_NOT(ROW, sign, n, T) \
  ROW(__vadd##sign##s##n(a, b), T, saturate<T>(x + y)) \
  ROW(__vsub##sign##s##n(a, b), T, saturate<T>(x - y)) \
  ROW(__vavg##sign##n(a, b), T, std::lround((x + y) / 2.0)) \
  ROW(__vmax##sign##n(a, b), T, std::max(x, y)) \
  ROW(__vmin##sign##n(a, b), T, std::min(x, y)) \
  ROW(__vabsdiff##sign##n(a, b), T, std::abs(x - y)) \
  COMPARISON(ROW, lt##sign##n, T, x < y) COMPARISON(ROW, le##sign##n, T, x <= y) \
  COMPARISON(ROW, gt##sign##n, T, x > y) COMPARISON(ROW, ge##sign##n, T, x >= y)
#define OF_WIDTH(ROW, n, S, U) \
  SIGNED_OR_NOT(ROW, s, n, S) SIGNED_OR_NOT(ROW, u, n, U) \
  COMPARISON(ROW, eq##n, U, x == y) COMPARISON(ROW, ne##n, U, x != y) \
  ROW(__vadd##n(a, b), U, x + y) ROW(__vsub##n(a, b), U, x - y) ROW(__vhaddu##n(a, b), U, (x + y) / 2) \
  ROW(__vneg##n(a), S, -x) ROW(__vnegss##n(a), S, saturate<S>(-x)) \
  ROW(__vabs##n(a), S, std::abs(x)) ROW(__vabsss##n(a), S, saturate<S>(std::abs(x)))
#define DPX(ROW, kind, T) \
  ROW(__vimax3##kind(a, b, c), T, std::max({x, y, z})) \
  ROW(__viaddmin##kind(a, b, c), T, std::min<long>((T)(x + y), z))
#define RELU(ROW, kind, T) \
  ROW(__vimin##kind##_relu(a, b), T, std::max(std::min(x, y), 0l)) \
  ROW(__vimin3##kind##_relu(a, b, c), T, std::max(std::min({x, y, z}), 0l)) \
  ROW(__viaddmax##kind##_relu(a, b, c), T, std::max<long>({(T)(x + y), z, 0}))
#define ROWS(ROW) \
  OF_WIDTH(ROW, 2, short, unsigned short) OF_WIDTH(ROW, 4, signed char, unsigned char) \
  DPX(ROW, _s32, int) DPX(ROW, _u32, unsigned) DPX(ROW, _s16x2, short) DPX(ROW, _u16x2, unsigned short) \
  RELU(ROW, _s32, int) RELU(ROW, _s16x2, short)
// clang-format on

template <class T>
long saturate(long x) {
  return std::clamp<long>(x, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

// Half of the bytes are edge values.
__host__ __device__ unsigned word(unsigned seed) {
  unsigned result = 0;
  for (unsigned byte = 0; byte < 4; ++byte) {
    const unsigned r = scramble(4 * seed + byte);
    result = result << 8 | ((r & 1 ? r >> 8 : 0xff807f00 >> (r >> 8 & 24)) & 0xff);
  }
  return result;
}

#define COUNT(...) +1
constexpr unsigned rows = 0 ROWS(COUNT), cases = 4096;

__global__ void compute(unsigned* out) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x, a = word(3 * n), b = word(3 * n + 1),
                 c = word(3 * n + 2);
  out += n * rows;
#define COMPUTE(call, ...) *out++ = call;
  ROWS(COMPUTE)
}

template <class T, class Part>
void compare(const char* call, unsigned got, unsigned n, Part part) {
  const unsigned a = word(3 * n), b = word(3 * n + 1), c = word(3 * n + 2);
  for (unsigned at = 0; at < 32; at += 8 * sizeof(T)) {
    CHECK(T(got >> at) == T(part(T(a >> at), T(b >> at), T(c >> at))), "%s is %x for %x, %x, %x", call, got,
          a, b, c);
  }
}

// `one` keeps the compiler from working these out.
__global__ void others(int* failed, unsigned one) {
  EXPECT(__vsadu4(0x00ff0a01 * one, 0xff000305) == 255 + 255 + 7 + 4 &&
         __vsads2(0x80007fff * one, 0x7fff8000) == 2 * 65535);
  bool high, low;
  EXPECT(__vibmax_s16x2(0x0005ffff * one, 0x00050001, &high, &low) == 0x00050001 && high && !low);
  EXPECT(__vibmin_u32(3 * one, 2, &low) == 2 && !low);

  const cuComplex p = make_cuComplex(3 * one, 4), q = make_cuComplex(1, -2), product = cuCmulf(p, q);
  EXPECT(cuCrealf(product) == 11 && cuCimagf(product) == -2 && cuCfmaf(p, q, cuConjf(p)).y == -6);
  EXPECT(cuCabsf(cuCsubf(cuCdivf(product, q), p)) < 1e-5f);
  // The squares of these overflow.
  const cuDoubleComplex huge = make_cuDoubleComplex(0x3p1000 * one, 0x4p1000);
  EXPECT(cuCabs(huge) == 0x5p1000 && fabs(cuCdiv(huge, huge).x - 1) < 1e-15);
  EXPECT(isinf(CUDART_INF_F) && __float_as_uint(CUDART_NAN_F) == 0x7fffffff &&
         CUDART_PI_F == float(CUDART_PI));
}

int main() {
  const Array<unsigned> results(cases * rows);
  compute<<<cases / 128, 128>>>(results.data());
  const std::vector<unsigned> read = results.read();
  const unsigned* out = read.data();
#define COMPARE(call, T, part) \
  compare<T>(#call, *out++, n, [](long x, long y, long z) -> long { return part; });
  for (unsigned n = 0; n < cases; ++n) {
    ROWS(COMPARE)
  }
  expect(others, 1, 1, 1u);
  return verdict();
}
