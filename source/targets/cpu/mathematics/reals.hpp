// What the mathematical functions need of a float, a double, or a vector of either.
//
// This header is compiled once for each instruction set, so all that it defines has internal linkage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace cp::cpu::mathematics {
namespace {  // NOLINT(cert-dcl59-cpp,google-build-namespaces): see above.

#if defined(__AVX512F__)
constexpr size_t vector_bytes = 64;
#elif defined(__AVX2__)
constexpr size_t vector_bytes = 32;
#else
constexpr size_t vector_bytes = 16;
#endif

using Floats [[gnu::vector_size(vector_bytes)]] = float;
using Doubles [[gnu::vector_size(vector_bytes)]] = double;
using FloatsBits [[gnu::vector_size(vector_bytes)]] = uint32_t;
using DoublesBits [[gnu::vector_size(vector_bytes)]] = uint64_t;

template <class Real>
constexpr bool is_double = std::is_same_v<Real, double> || std::is_same_v<Real, Doubles>;
template <class Real>
constexpr bool is_scalar = std::is_floating_point_v<Real>;
template <class Real>
using Element = std::conditional_t<is_double<Real>, double, float>;

template <class Real>
constexpr int fraction_bits = is_double<Real> ? 52 : 23;
template <class Real>
constexpr int sign_place = is_double<Real> ? 63 : 31;

auto bits(float x) { return __builtin_bit_cast(uint32_t, x); }
auto bits(double x) { return __builtin_bit_cast(uint64_t, x); }
auto bits(Floats x) { return __builtin_bit_cast(FloatsBits, x); }
auto bits(Doubles x) { return __builtin_bit_cast(DoublesBits, x); }

template <class Real>
Real from_bits(auto bits) {
  return __builtin_bit_cast(Real, bits);
}

// The number in each lane.
template <class Real>
Real all(double number) {
  return static_cast<Element<Real>>(number) - Real{};
}

template <class Real>
Real magnitude(Real x) {
  return from_bits<Real>(bits(x) << 1 >> 1);
}

// Changes the sign of `x` where the lowest bit of `flips` is set.
template <class Real>
Real flipped(Real x, auto flips) {
  return from_bits<Real>(bits(x) ^ (flips << sign_place<Real>));
}

template <class Real>
auto sign_of(Real x) {
  return bits(x) >> sign_place<Real>;
}

// Fused where the processor can. The compiler fuses nothing else, so that scalars and vectors round alike.
template <class Real>
Real multiply_add(Real a, Real b, Real c) {
#ifdef __FMA__
  if constexpr (std::is_same_v<Real, float>) return __builtin_fmaf(a, b, c);
  if constexpr (std::is_same_v<Real, double>) return __builtin_fma(a, b, c);
#ifdef __AVX512F__
  if constexpr (std::is_same_v<Real, Floats>) return _mm512_fmadd_ps(a, b, c);
  if constexpr (std::is_same_v<Real, Doubles>) return _mm512_fmadd_pd(a, b, c);
#else
  if constexpr (std::is_same_v<Real, Floats>) return _mm256_fmadd_ps(a, b, c);
  if constexpr (std::is_same_v<Real, Doubles>) return _mm256_fmadd_pd(a, b, c);
#endif
#else
  return a * b + c;
#endif
}

// The sum of coefficient(i) * x^i for i below `terms`. Taking two terms a step halves the chain of
// operations.
template <int terms, auto coefficient, int from = 0, class Real>
Real polynomial(Real x) {
  constexpr double first = coefficient(from);
  if constexpr (from + 1 == terms) {
    return all<Real>(first);
  } else {
    constexpr double second = coefficient(from + 1);
    const Real pair = multiply_add(x, all<Real>(second), all<Real>(first));
    if constexpr (from + 2 == terms)
      return pair;
    else
      return multiply_add(polynomial<terms, coefficient, from + 2>(x), x * x, pair);
  }
}

// Adding this rounds a small number to a whole one, which is then in the sum's low bits.
template <class Real>
Real rounder() {
  return all<Real>(is_double<Real> ? 0x1.8p52 : 0x1.8p23);
}

// One half of a vector of floats as doubles, and two such halves as floats again.
#if defined(__AVX512F__)
template <int half>
Doubles widened(Floats x) {
  return _mm512_maskz_cvtps_pd(0xFF, _mm512_extractf32x8_ps(x, half));
}
Floats narrowed(Doubles low, Doubles high) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_maskz_cvtpd_ps(0xFF, low)),
                            _mm512_maskz_cvtpd_ps(0xFF, high), 1);
}
#elif defined(__AVX2__)
template <int half>
Doubles widened(Floats x) {
  return _mm256_cvtps_pd(_mm256_extractf128_ps(x, half));
}
Floats narrowed(Doubles low, Doubles high) {
  return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}
#else
template <int half>
Doubles widened(Floats x) {
  return Doubles{x[2 * half], x[2 * half + 1]};
}
Floats narrowed(Doubles low, Doubles high) {
  const auto single = [](double x) { return static_cast<float>(x); };
  return Floats{single(low[0]), single(low[1]), single(high[0]), single(high[1])};
}
#endif

// Computes a function of floats in double.
template <class... Others>
float in_double(auto function, float x, Others... others) {
  return static_cast<float>(function(double{x}, double{others}...));
}
template <class... Others>
Floats in_double(auto function, Floats x, Others... others) {
  return narrowed(function(widened<0>(x), widened<0>(others)...),
                  function(widened<1>(x), widened<1>(others)...));
}

// Whether a comparison holds in any lane.
template <class Flags>
bool any(Flags flags) {
  if constexpr (std::is_integral_v<Flags>) {
    return flags;
  } else {
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask(__builtin_bit_cast(__m512i, flags), __builtin_bit_cast(__m512i, flags)) !=
           0;
#elif defined(__AVX2__)
    return _mm256_movemask_epi8(__builtin_bit_cast(__m256i, flags)) != 0;
#else
    const auto halves = __builtin_bit_cast(DoublesBits, flags);
    return (halves[0] | halves[1]) != 0;
#endif
  }
}

// Gives the lanes that are `unusual` the result of the C library's `function` instead.
template <class Real, class... Arguments>
Real unless(auto unusual, auto function, Real result, Arguments... arguments) {
  if (!any(unusual)) [[likely]]
    return result;
  if constexpr (is_scalar<Real>) {
    return function(arguments...);
  } else {
#pragma GCC unroll 1
    for (size_t lane = 0; lane < sizeof result / sizeof result[0]; ++lane) {
      if (unusual[lane]) result[lane] = function(arguments[lane]...);
    }
    return result;
  }
}

}  // namespace
}  // namespace cp::cpu::mathematics
