// Half, bfloat16 and fp8 in kernels, against arithmetic in double that is rounded once.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "check.h"

static double even(double x) { return std::nearbyint(x); }
static double zero(double x) { return std::trunc(x); }
static double down(double x) { return std::floor(x); }
static double up(double x) { return std::ceil(x); }

struct Format {
  int fraction, least_exponent;
  double most;

  double unit(double x) const { return std::ldexp(1.0, std::max(std::ilogb(x), least_exponent) - fraction); }
  double round(double x, double (*mode)(double) = even) const {
    if (!std::isfinite(x) || x == 0) return x;
    const double rounded = mode(x / unit(x)) * unit(x);
    if (std::fabs(rounded) <= most) return rounded;
    return std::copysign(mode(std::copysign(0.75, x)) == 0 ? most : INFINITY, x);
  }
};
const Format binary16{10, -14, 65504}, bfloat16{7, -126, 0x1.fep127}, e4m3{3, -6, 448}, e5m2{2, -14, 57344};

static bool same(double x, double y) {
  return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
}
static double larger(double x, double y) {
  return x == y && std::signbit(x) ? y : x == y ? x : std::fmax(x, y);
}
static double saturated(double x) { return x > 0 ? std::min(x, 1.0) : 0; }

// Where double loses the addend altogether, it must still break a tie.
static double fused(double x, double y, double z) {
  const double sum = x * y + z;
  return sum == x * y && z != 0 && std::isfinite(sum) ? std::nextafter(sum, z * INFINITY) : sum;
}

template <class Integer>
Integer clamped(double x) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(x)) return sizeof(Integer) == 8 ? Integer(1ull << 63) : 0;
  return x >= double(Limits::max()) ? Limits::max() : x <= double(Limits::min()) ? Limits::min() : Integer(x);
}

// An integer as a double that rounds as it does.
static double sticky(long long x) {
  return std::llabs(x) >> 52 ? double(x & ~0xfffll) + (x & 0xfff ? 2048 : 0) : x;
}

// Each row has what a kernel computes, the exact value, and by how many last places they may differ. `a`, `b`
// and `c` have the narrow type and the values `x`, `y` and `z`; `f` is a float, `d` a double, and `i` and `l`
// integers.
// clang-format off
#define ROWS(ROW, name) \
  ROW(__float2##name(f), t.round(f), 0) \
  ROW(__float2##name##_rz(f), t.round(f, zero), 0) \
  ROW(__float2##name##_rd(f), t.round(f, down), 0) \
  ROW(__float2##name##_ru(f), t.round(f, up), 0) \
  ROW(__floats2##name##2_rn(0, f).y, t.round(f), 0) \
  ROW(T(d), t.round(d), 0) \
  ROW(T(i), t.round(i), 0) \
  ROW(__uint2##name##_rz(i), t.round(unsigned(i), zero), 0) \
  ROW(__short2##name##_ru(i), t.round(short(i), up), 0) \
  ROW(__ll2##name##_rn(l), t.round(sticky(l)), 0) \
  ROW(__ll2##name##_rd(l), t.round(sticky(l), down), 0) \
  ROW(int(a), float(clamped<int>(x)), 0) \
  ROW((unsigned char)a, clamped<unsigned char>(x), 0) \
  ROW(__##name##2short_rn(a), clamped<short>(even(x)), 0) \
  ROW(__##name##2uint_ru(a), float(clamped<unsigned>(up(x))), 0) \
  ROW(__##name##2ll_rd(a), float(clamped<long long>(down(x))), 0) \
  ROW(a + b, t.round(x + y), 0) \
  ROW(a - b, t.round(x - y), 0) \
  ROW(a * b, t.round(x * y), 0) \
  ROW(a / b, t.round(x / y), t.fraction == 7 && std::fabs(x / y) < 0x1p-126) \
  ROW(-a, -x, 0) \
  ROW(__habs(a), std::fabs(x), 0) \
  ROW(__hfma(a, b, c), t.round(fused(x, y, z)), 0) \
  ROW(__hfma_sat(a, b, c) + T(0), saturated(t.round(fused(x, y, z))), 0) \
  ROW(__hadd_sat(a, b) + T(0), saturated(t.round(x + y)), 0) \
  ROW(__hmax(a, b), larger(x, y), 0) \
  ROW(__hmin(a, b), -larger(-x, -y), 0) \
  ROW(__hmax_nan(a, b), x != x || y != y ? NAN : larger(x, y), 0) \
  ROW((a < b) + 2 * (a == b) + 4 * (a >= b) + 8 * (a != b), (x < y) + 2 * (x == y) + 4 * (x >= y) + 8 * (x != y), 0) \
  ROW(__hne(a, b) + 2 * __hleu(a, b) + 4 * __hisnan(a), (x < y || x > y) + 2 * !(x > y) + 4 * (x != x), 0) \
  ROW(__hisinf(a), (x == INFINITY) - (x == -INFINITY), 0) \
  ROW((Pair(c, a) * Pair(a, b)).y, t.round(x * y), 0) \
  ROW(__hsub2(Pair(a, c), Pair(b, a)).x, t.round(x - y), 0) \
  ROW(__hfma2(Pair(c, a), Pair(a, b), Pair(b, c)).y, t.round(fused(x, y, z)), 0) \
  ROW(__hgt2(Pair(c, a), Pair(a, b)).y, x > y, 0) \
  ROW(__hltu2_mask(Pair(a, c), Pair(b, a)) >> 12, !(x >= y) * 0xf + !(z >= x) * 0xffff0, 0) \
  ROW(Pair(a, b) < Pair(b, c), x < y && y < z, 0) \
  ROW(hfloor(a), down(x), 0) \
  ROW(hrint(a), even(x), 0) \
  ROW(hsqrt(a), t.round(std::sqrt(x)), 0) \
  ROW(hrcp(a), t.round(1 / x), 1) \
  ROW(hrsqrt(a), t.round(1 / std::sqrt(x)), 1) \
  ROW(hexp(a), t.round(std::exp(x)), 1) \
  ROW(h2log(Pair(b, a)).y, t.round(std::log(x)), 1) \
  ROW(hsin(a), t.round(std::sin(x)), 1) \
  ROW(__nv_fp8_e4m3(f), f != f ? f : std::clamp(e4m3.round(f), -e4m3.most, e4m3.most), 0) \
  ROW(__nv_fp8_e5m2(a), x != x ? x : std::clamp(e5m2.round(x), -e5m2.most, e5m2.most), 0)
// clang-format on

// `a` takes every value. The others are edge values, neighbours of `a` or random.
template <class T>
struct Inputs {
  T a, b, c;
  float f;
  double d;
  int i;
  long long l;
};

template <class T>
std::vector<Inputs<T>> inputs(const Format& t) {
  const auto from_bits = [](unsigned short bits) {
    T value;
    memcpy((void*)&value, &bits, 2);
    return value;
  };
  const float edges[] = {
      0, -0.0f, 1, -1, 1.5f, INFINITY, -INFINITY, NAN, float(t.most), float(t.unit(0x1p-200))};
  std::vector<Inputs<T>> all(1 << 16);
  for (unsigned n = 0; n < all.size(); ++n) {
    const auto other = [&](unsigned r) {
      return r % 4 == 0 ? T(edges[r / 4 % 10]) : from_bits(r % 4 == 1 ? n ^ (r >> 8 & 0x83ff) : r >> 8);
    };
    const unsigned r = scramble(n);
    const double x = float(from_bits(n));
    // Halfway to the next value, or just beside that.
    const double tie = std::isfinite(x) ? x + t.unit(x == 0 ? 0x1p-200 : x) / 2 : x, side = int(r % 3) - 1;
    const float random = std::ldexp(float(int(r)), int(r % 280) - 180);
    const long long whole = (long long)(r >> 23 | 256) << r % 54;
    all[n] = {from_bits(n),
              other(scramble(r)),
              other(scramble(~r)),
              r % 5 ? float(tie * (1 + side * 0x1p-23)) : random,
              tie * (1 + side * 0x1p-45),
              int(r) >> r % 31,
              (r & 64 ? -whole : whole) + (long long)side};
  }
  return all;
}

#define COUNT(...) +1
#define COMPUTE(expression, ...) *out++ = float(expression);
#define COMPARE(expression, exact, places)                                                                  \
  {                                                                                                         \
    const double got = *out++, wanted = exact;                                                              \
    CHECK(same(got, wanted) || ((places) && std::fabs(got - wanted) <= t.unit(wanted)),                     \
          "%s is %a, not %a, for a=%a b=%a c=%a f=%a i=%d l=%lld", #expression, got, wanted, x, y, z, f, i, \
          l);                                                                                               \
  }
constexpr int rows = 0 ROWS(COUNT, half);

#define DEFINE_TEST(name, One, Two)                                       \
  __global__ void compute_##name(const Inputs<One>* in, float* out) {     \
    using T = One;                                                        \
    using Pair = Two;                                                     \
    const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;             \
    const auto [a, b, c, f, d, i, l] = in[n];                             \
    out += n * rows;                                                      \
    ROWS(COMPUTE, name)                                                   \
  }                                                                       \
  static void test_##name(const Format& t) {                              \
    const auto all = inputs<One>(t);                                      \
    const Array<Inputs<One>> in(all);                                     \
    const Array<float> results(all.size() * rows);                        \
    compute_##name<<<all.size() / 128, 128>>>(in.data(), results.data()); \
    const std::vector<float> read = results.read();                       \
    const float* out = read.data();                                       \
    for (const auto& [a, b, c, f, d, i, l] : all) {                       \
      const double x = float(a), y = float(b), z = float(c);              \
      ROWS(COMPARE, name)                                                 \
    }                                                                     \
  }
DEFINE_TEST(half, __half, __half2)
DEFINE_TEST(bfloat16, __nv_bfloat16, __nv_bfloat162)

// Each warp adds 1 to an element that shares a word with others, and 1 and 2 to a pair.
template <class T, class Pair>
__global__ void exchange(int* failed, T* three, Pair* pair) {
  const int lane = threadIdx.x % 32;
  const T own = lane;
  EXPECT(float(__shfl_xor_sync(~0u, own, 5)) == (lane ^ 5));
  EXPECT(float(__shfl_sync(~0u, Pair(T(0), own), 7).y) == 7);
  EXPECT(float(__ldg(three)) == 5);
  if (lane != 3) return;
  EXPECT(float(atomicAdd(three + 1, T(1))) < 64);
  atomicAdd(pair, Pair(T(1), T(2)));
}

template <class T, class Pair>
void test_exchange() {
  const Array<T> three(std::vector<T>{5, 0, 7});
  const Array<Pair> pair(1);
  expect(exchange<T, Pair>, 16, 128, three.data(), pair.data());
  const std::vector<T> ones = three.read();
  CHECK(int(ones[0]) == 5 && int(ones[1]) == 64 && int(ones[2]) == 7, "%d", int(ones[1]));
  CHECK(pair.read()[0] == Pair(T(64), T(128)), "%d", int(pair.read()[0].x));
}

// Expressions that depend on the types' implicit conversions.
static char overload(float);
static long overload(double);
static_assert(sizeof overload(__half()) == 1 && sizeof(__half() + __half()) == 2);
static_assert(sizeof(__half2) == 4 && alignof(__half2) == 4 && alignof(__nv_bfloat16) == 2);

static void test_expressions() {
  __half h = 1;
  h += 2.5f;
  volatile __half kept = h++;
  const __half_raw raw = kept;
  const float wide = h;
  __half2 pair(h, h);
  pair = {};
  CHECK(!pair.x && !pair.y, "a pair that was cleared");
  CHECK(raw.x == 0x4300 && wide == 4.5f && (h ? 1 : 0) && !__half(-0.0f), "%x %g", raw.x, wide);
  CHECK(__half(__nv_bfloat16(h)) == h && __half_as_ushort(CUDART_ONE_FP16) == 0x3c00, "conversions");
}

int main() {
  test_half(binary16);
  test_bfloat16(bfloat16);
  test_exchange<__half, __half2>();
  test_exchange<__nv_bfloat16, __nv_bfloat162>();
  test_expressions();
  return verdict();
}
