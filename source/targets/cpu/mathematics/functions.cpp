// The functions themselves, each for a scalar or a vector. A lane's result depends only on its own argument.
// Each reduces its argument to a short range and sums a series there. Rare arguments go to the C library.
//
// This file is compiled once for each size of vector, with CP_TABLE as the name of that size's table.
#include <math.h>  // NOLINT(modernize-deprecated-headers): only the C functions, which are not inline.

#include <numbers>

#include "targets/cpu/mathematics/reals.hpp"
#include "targets/cpu/mathematics/table.hpp"

namespace cp::cpu::mathematics {
namespace {

namespace numbers = std::numbers;

constexpr double infinity = __builtin_inf();

constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// The series, without their first terms.
constexpr double of_exp(int i) { return 1 / factorial(i + 2); }
constexpr double of_sin(int i) { return (i % 2 == 0 ? -1 : 1) / factorial(2 * i + 3); }
constexpr double of_cos(int i) { return (i % 2 == 0 ? 1 : -1) / factorial(2 * i + 4); }
constexpr double of_atanh(int i) { return 2.0 / (2 * i + 3); }

// ln 2 is the sum of these. The first has so few bits that its product with an exponent is exact.
template <class Real>
constexpr double ln2_high = is_double<Real> ? 0x1.62e42feep-1 : 0x1.62e4p-1;
template <class Real>
constexpr double ln2_low = is_double<Real> ? 0x1.a39ef35793c76p-33 : numbers::ln2 - ln2_high<Real>;

// Exponentials

// 2 to the power of the whole number in the low bits of `rounded`.
template <class Real>
Real power_of_two(Real rounded) {
  return from_bits<Real>((bits(rounded) << fraction_bits<Real>)+bits(all<Real>(1)));
}

// e^(high + low) - 1, where the sum is within ln 2 / 2 of zero.
template <int terms, class Real>
Real expm1_near_zero(Real high, Real low) {
  const Real r = high + low;
  return high + multiply_add(r * r, polynomial<terms, of_exp>(r), low);
}

// 2^x if `binary`, and otherwise e^x.
template <bool binary, class Real>
[[gnu::flatten]] Real exponential(Real x) {
  constexpr double unit = binary ? 1 : numbers::ln2;
  // Arithmetic that underflows is slow on many processors, so a result of 0 is not computed.
  const auto vanishes = x < all<Real>((is_double<Real> ? -1076 : -151) * unit);
  const Real most = all<Real>((is_double<Real> ? 1025 : 129) * unit);
  x = vanishes ? Real{} : x > most ? most : x;
  const Real rounded = multiply_add(x, all<Real>(1 / unit), rounder<Real>());
  const Real k = rounded - rounder<Real>();
  const Real high =
      binary ? (x - k) * all<Real>(ln2_high<Real>) : multiply_add(k, all<Real>(-ln2_high<Real>), x);
  const Real low = (binary ? x - k : -k) * all<Real>(ln2_low<Real>);
  const Real fraction = all<Real>(1) + expm1_near_zero<is_double<Real> ? 12 : 6>(high, low);
  // In two steps, since 2^k alone may be out of range.
  const Real half = multiply_add(k, all<Real>(0.5), rounder<Real>());
  const Real result = fraction * power_of_two(half) * power_of_two(rounded - half + rounder<Real>());
  return vanishes ? Real{} : result;
}

// e^x - 1 if `less_one`, and otherwise e^x. It computes in double what is precise enough for a float.
template <bool less_one = false, class Real>
Real short_exp(Real x) {
  const auto vanishes = x < all<Real>(-105);
  x = vanishes ? Real{} : x > all<Real>(90) ? all<Real>(90) : x;
  const Real rounded = multiply_add(x, all<Real>(numbers::log2e), rounder<Real>());
  const Real r = multiply_add(rounded - rounder<Real>(), all<Real>(-numbers::ln2), x);
  const Real scale = power_of_two(rounded);
  const Real result =
      multiply_add(scale, multiply_add(r * r, polynomial<7, of_exp>(r), r), less_one ? scale - 1 : scale);
  return vanishes ? all<Real>(less_one ? -1 : 0) : result;
}

template <class Real>
[[gnu::flatten]] Real exp10_of(Real x) {
  return in_double([](auto wide) { return short_exp(wide * numbers::ln10); }, x);
}

template <class Real>
[[gnu::flatten]] Real tanh_of(Real x) {
  const auto of_size = [](auto wide) {
    const auto less_one = short_exp<true>(wide + wide);
    return less_one / (less_one + 2);
  };
  return flipped(in_double(of_size, magnitude(x)), sign_of(x));
}

// Logarithms

// The parts of a positive, normal x = 2^k * (1 + f), where ln(1 + f) = f - half_square + rest.
template <class Real, int terms = is_double<Real> ? 10 : 4>
struct Logarithm {
  explicit Logarithm(Real x) {
    const auto least = bits(all<Real>(numbers::sqrt2 / 2));
    const auto one = bits(all<Real>(1));
    const auto biased = (bits(x) + (one - least)) >> fraction_bits<Real>;
    k = from_bits<Real>(bits(rounder<Real>()) + biased) -
        (rounder<Real>() + all<Real>(is_double<Real> ? 1023 : 127));
    f = from_bits<Real>(bits(x) - (biased << fraction_bits<Real>)+one) - all<Real>(1);
    const Real s = f / (f + all<Real>(2));  // ln(1 + f) is 2 atanh(s).
    half_square = all<Real>(0.5) * f * f;
    rest = s * multiply_add(s * s, polynomial<terms, of_atanh>(s * s), half_square);
  }

  Real natural() const {
    const Real small = multiply_add(k, all<Real>(ln2_low<Real>), rest);
    return multiply_add(k, all<Real>(ln2_high<Real>), f - (half_square - small));
  }

  // The large terms have half their bits cleared, so that their product is exact.
  Real binary() const {
    constexpr double log2e_high = is_double<Real> ? 0x1.71547652p+0 : 0x1.714p+0;
    constexpr double log2e_low = is_double<Real> ? 0x1.705fc2eefa2p-33 : numbers::log2e - log2e_high;
    constexpr int cleared = is_double<Real> ? 32 : 12;
    const Real high = from_bits<Real>(bits(f - half_square) >> cleared << cleared);
    const Real low = f - high - half_square + rest;
    const Real large = high * all<Real>(log2e_high);
    const Real sum = k + large;
    return sum +
           (multiply_add(low + high, all<Real>(log2e_low), low * all<Real>(log2e_high)) + (k - sum + large));
  }

  Real k, f, half_square, rest;
};

// Completes the logarithm of a positive, normal number. 0 is common, since lanes that are masked off load it.
template <class Real>
Real any_logarithm(Real x, Real result, Element<Real> (*function)(Element<Real>)) {
  const auto is_normal = (x >= all<Real>(is_double<Real> ? 0x1p-1022 : 0x1p-126)) & (x < all<Real>(infinity));
  return unless((is_normal | (x == Real{})) == 0, function, x == Real{} ? all<Real>(-infinity) : result, x);
}

template <class Real>
[[gnu::flatten]] Real log_of(Real x) {
  if constexpr (is_double<Real>)
    return any_logarithm(x, Logarithm(x).natural(), ::log);
  else
    return any_logarithm(x, Logarithm(x).natural(), ::logf);
}

template <class Real>
[[gnu::flatten]] Real log2_of(Real x) {
  if constexpr (is_double<Real>)
    return any_logarithm(x, Logarithm(x).binary(), ::log2);
  else
    return any_logarithm(x, Logarithm(x).binary(), ::log2f);
}

template <class Real>
Real short_log(Real x) {
  return Logarithm<Real, 6>(x).natural();
}

template <class Real>
[[gnu::flatten]] Real log10_of(Real x) {
  return any_logarithm(x, in_double([](auto wide) { return short_log(wide) * numbers::log10e; }, x),
                       ::log10f);
}

// The logarithm of +0 comes out as a large negative number, which is right unless y is small.
template <class Real>
[[gnu::flatten]] Real pow_of(Real x, Real y) {
  const Real size = magnitude(y);
  const auto is_usual = ((x > Real{}) & (x < all<Real>(infinity))) |
                        ((bits(x) == 0) & ((size >= all<Real>(0.25)) | (y == Real{})));
  const Real result =
      in_double([](auto base, auto exponent) { return short_exp(exponent * short_log(base)); }, x, y);
  return unless((is_usual & (size < all<Real>(infinity))) == 0, ::powf, result, x, y);
}

// Sines

// pi / 2 is the sum of these. Up to `largest_angle`, the first two have exact products with a count of turns.
constexpr double half_pi[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};
constexpr double largest_angle = 1e6;

// The sine of x + quarters * pi / 2. It computes in double what is precise enough for a float.
template <int quarters, class Real>
Real short_sine(Real x) {
  const Real turns = x * numbers::inv_pi;
  const Real rounded = (quarters == 0 ? turns : turns + 0.5) + rounder<Real>();
  const Real k = quarters == 0 ? rounded - rounder<Real>() : rounded - rounder<Real>() - 0.5;
  const Real r = multiply_add(k, all<Real>(-2 * (half_pi[1] + half_pi[2])),
                              multiply_add(k, all<Real>(-2 * half_pi[0]), x));
  return flipped(multiply_add(r * r * r, polynomial<6, of_sin>(r * r), r), bits(rounded));
}

template <int quarters, class Real>
[[gnu::flatten]] Real sine_of_float(Real x) {
  const Real size = magnitude(x);
  const Real result = in_double([](auto wide) { return short_sine<quarters>(wide); }, size);
  return unless(size > all<Real>(largest_angle), quarters == 0 ? ::sinf : ::cosf,
                quarters == 0 ? flipped(result, sign_of(x)) : result, x);
}

template <class Real>
[[gnu::flatten]] Real tan_of(Real x) {
  const Real size = magnitude(x);
  const Real result = in_double([](auto wide) { return short_sine<0>(wide) / short_sine<1>(wide); }, size);
  return unless(size > all<Real>(largest_angle), ::tanf, flipped(result, sign_of(x)), x);
}

template <int quarters, class Real>
[[gnu::flatten]] Real sine_of_double(Real x) {
  const Real size = magnitude(x);
  const Real rounded = multiply_add(size, all<Real>(2 * numbers::inv_pi), rounder<Real>());
  const Real k = rounded - rounder<Real>();
  // The angle from the nearest quarter turn is r + tail.
  const Real rough = multiply_add(k, all<Real>(-half_pi[0]), size);
  const Real closer = rough - k * half_pi[1];
  const Real lost = multiply_add(k, all<Real>(-half_pi[2]), rough - closer - k * half_pi[1]);
  const Real r = closer + lost;
  const Real tail = closer - r + lost;
  const Real z = r * r;
  const Real sine = r + multiply_add(r * z, polynomial<8, of_sin>(z), tail);
  const Real cosine = 1 - (0.5 * z - multiply_add(z * z, polynomial<7, of_cos>(z), -r * tail));
  const auto quadrant = bits(rounded) + quarters;
  const auto flips = quarters == 0 ? (quadrant >> 1) ^ sign_of(x) : quadrant >> 1;
  // Very near a quarter turn, too few of r's bits are right.
  const auto unusual = (size > all<Real>(largest_angle)) | (magnitude(r) < size * 0x1p-40);
  double (*const function)(double) =
      quarters == 0 ? static_cast<double (*)(double)>(::sin) : static_cast<double (*)(double)>(::cos);
  return unless(unusual, function, flipped((quadrant & 1) == 0 ? sine : cosine, flips), x);
}

// The error function

// The polynomial in x * x / 8 - 1 that equals erf(x) / x at 17 Chebyshev points, for x up to 4.
constexpr double of_erf(int i) {
  constexpr double coefficients[] = {
      3.535309956434e-01,  -1.765761739221e-01, 1.316750941011e-01,  -1.077132843310e-01, 9.021008523245e-02,
      -7.468836514581e-02, 5.987173014432e-02,  -4.601033117965e-02, 3.315492918108e-02,  -2.167231956454e-02,
      1.404101317464e-02,  -1.007305773119e-02, 5.419889778697e-03,  -1.085529105443e-03, 7.137558100271e-04,
      -1.370520441533e-03, 5.720870173630e-04};
  return coefficients[i];
}

template <class Real>
[[gnu::flatten]] Real erf_of(Real x) {
  const auto near_zero = [](auto wide) { return wide * polynomial<17, of_erf>(wide * wide * 0.125 - 1); };
  const Real size = magnitude(x);
  return flipped(size > all<Real>(4) ? all<Real>(1) : in_double(near_zero, size), sign_of(x));
}

}  // namespace

// Only data, since this processor may not run the code that the file is compiled to.
const Table CP_TABLE = {{
    {"expf", reinterpret_cast<void*>(&exponential<false, float>),
     reinterpret_cast<void*>(&exponential<false, Floats>)},
    {"exp", reinterpret_cast<void*>(&exponential<false, double>),
     reinterpret_cast<void*>(&exponential<false, Doubles>)},
    {"exp2f", reinterpret_cast<void*>(&exponential<true, float>),
     reinterpret_cast<void*>(&exponential<true, Floats>)},
    {"exp2", reinterpret_cast<void*>(&exponential<true, double>),
     reinterpret_cast<void*>(&exponential<true, Doubles>)},
    {"exp10f", reinterpret_cast<void*>(&exp10_of<float>), reinterpret_cast<void*>(&exp10_of<Floats>)},
    {"tanhf", reinterpret_cast<void*>(&tanh_of<float>), reinterpret_cast<void*>(&tanh_of<Floats>)},
    {"logf", reinterpret_cast<void*>(&log_of<float>), reinterpret_cast<void*>(&log_of<Floats>)},
    {"log", reinterpret_cast<void*>(&log_of<double>), reinterpret_cast<void*>(&log_of<Doubles>)},
    {"log2f", reinterpret_cast<void*>(&log2_of<float>), reinterpret_cast<void*>(&log2_of<Floats>)},
    {"log2", reinterpret_cast<void*>(&log2_of<double>), reinterpret_cast<void*>(&log2_of<Doubles>)},
    {"log10f", reinterpret_cast<void*>(&log10_of<float>), reinterpret_cast<void*>(&log10_of<Floats>)},
    {"powf", reinterpret_cast<void*>(&pow_of<float>), reinterpret_cast<void*>(&pow_of<Floats>)},
    {"sinf", reinterpret_cast<void*>(&sine_of_float<0, float>),
     reinterpret_cast<void*>(&sine_of_float<0, Floats>)},
    {"sin", reinterpret_cast<void*>(&sine_of_double<0, double>),
     reinterpret_cast<void*>(&sine_of_double<0, Doubles>)},
    {"cosf", reinterpret_cast<void*>(&sine_of_float<1, float>),
     reinterpret_cast<void*>(&sine_of_float<1, Floats>)},
    {"cos", reinterpret_cast<void*>(&sine_of_double<1, double>),
     reinterpret_cast<void*>(&sine_of_double<1, Doubles>)},
    {"tanf", reinterpret_cast<void*>(&tan_of<float>), reinterpret_cast<void*>(&tan_of<Floats>)},
    {"erff", reinterpret_cast<void*>(&erf_of<float>), reinterpret_cast<void*>(&erf_of<Floats>)},
}};

}  // namespace cp::cpu::mathematics
