// The functions of C's mathematics that CUDA has, on the target's own.
//
// A function has NVRTC's overloads, so that arguments convert as they do on the cuda adapter. A call that
// NVRTC finds ambiguous, such as sqrt(2) or fmin(1.f, 2.), computes in double, as it does with nvcc.
#pragma once
#pragma clang system_header

// The result type `_R`, if arguments of these types leave the choice between float and double open.
template <class _R, class... _T>
using __cp_promoted = typename __cp_if<(__is_arithmetic(_T) && ...) &&
                                           ((__is_same(_T, long double) || ...) ||
                                            (__is_same(_T, float) || ...) == (__is_same(_T, double) || ...)),
                                       _R>::__type;

// Each of these defines name##f, and the overloads of `name`.
#define __CP_UNARY_AS(R32, R64, name, body32, body64) \
  __CP_INLINE R32 name##f(float x) { return body32; } \
  __CP_INLINE R32 name(float x) { return body32; }    \
  __CP_INLINE R64 name(double x) { return body64; }   \
  template <class _A>                                 \
  __CP_INLINE __cp_promoted<R64, _A> name(_A x) {     \
    return name(double(x));                           \
  }
#define __CP_UNARY(name) __CP_UNARY_AS(float, double, name, __CP_FLOAT(name)(x), __CP_DOUBLE(name)(x))
#define __CP_BINARY_AS(name, body32, body64)                     \
  __CP_INLINE float name##f(float x, float y) { return body32; } \
  __CP_INLINE float name(float x, float y) { return body32; }    \
  __CP_INLINE double name(double x, double y) { return body64; } \
  template <class _A, class _B>                                  \
  __CP_INLINE __cp_promoted<double, _A, _B> name(_A x, _B y) {   \
    return name(double(x), double(y));                           \
  }
#define __CP_BINARY(name) __CP_BINARY_AS(name, __CP_FLOAT(name)(x, y), __CP_DOUBLE(name)(x, y))

// clang-format off
#define __CP_UNARY_FUNCTIONS(X) \
  X(sqrt) X(cbrt) X(fabs) X(floor) X(ceil) X(trunc) X(round) X(rint) X(nearbyint) X(exp) X(exp2) \
  X(expm1) X(log) X(log2) X(log10) X(log1p) X(logb) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) \
  X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erf) X(erfc) X(lgamma) X(tgamma)
#define __CP_BINARY_FUNCTIONS(X) \
  X(pow) X(fmod) X(remainder) X(atan2) X(hypot) X(copysign) X(fdim) X(nextafter)
// clang-format on
__CP_UNARY_FUNCTIONS(__CP_UNARY);
__CP_BINARY_FUNCTIONS(__CP_BINARY);
__CP_UNARY(exp10);
__CP_UNARY_AS(int, int, ilogb, __CP_FLOAT(ilogb)(x), __CP_DOUBLE(ilogb)(x));

// The conversion to an integer saturates, which the C library's own functions do not.
__CP_UNARY_AS(long, long, lrint, rint(x), rint(x));
__CP_UNARY_AS(long, long, lround, round(x), round(x));
__CP_UNARY_AS(long long, long long, llrint, rint(x), rint(x));
__CP_UNARY_AS(long long, long long, llround, round(x), round(x));

// NVIDIA orders -0 below +0. Of two zeros, the sum is the greater.
#define __CP_LEAST(builtin) __CP_NVIDIA_OR(builtin(x, y), (x == 0) & (y == 0) ? -(-x - y) : builtin(x, y))
#define __CP_GREATEST(builtin) __CP_NVIDIA_OR(builtin(x, y), (x == 0) & (y == 0) ? x + y : builtin(x, y))
__CP_BINARY_AS(fmin, __CP_LEAST(__builtin_fminf), __CP_LEAST(__builtin_fmin));
__CP_BINARY_AS(fmax, __CP_GREATEST(__builtin_fmaxf), __CP_GREATEST(__builtin_fmax));

// The functions with other parameters. `f` is the suffix of their names, and `Of` finds the target's own.
#define __CP_OTHERS(T, f, Of)                                                                      \
  __CP_INLINE T fma##f(T x, T y, T z) { return Of(fma)(x, y, z); }                                 \
  __CP_INLINE T ldexp##f(T x, int __n) { return Of(ldexp)(x, __n); }                               \
  __CP_INLINE T scalbn##f(T x, int __n) { return Of(ldexp)(x, __n); }                              \
  __CP_INLINE T scalbln##f(T x, long __n) { return Of(ldexp)(x, max(min(__n, 99999L), -99999L)); } \
  __CP_INLINE T modf##f(T x, T* __whole) { return Of(modf)(x, __whole); }                          \
  __CP_INLINE T remquo##f(T x, T y, int* __n) { return Of(remquo)(x, y, __n); }                    \
  __CP_INLINE void sincos##f(T x, T* __s, T* __c) {                                                \
    __CP_NVIDIA_OR(Of(sincos)(x, __s, __c), *__s = sin(x), *__c = cos(x));                         \
  }                                                                                                \
  __CP_INLINE T frexp##f(T x, int* __n) {                                                          \
    const T __fraction = Of(frexp)(x, __n);                                                        \
    if (!__builtin_isfinite(x)) *__n = 0;                                                          \
    return __fraction;                                                                             \
  }
__CP_OTHERS(float, f, __CP_FLOAT);
__CP_OTHERS(float, , __CP_FLOAT);
__CP_OTHERS(double, , __CP_DOUBLE);
template <class _A, class _B, class _C>
__CP_INLINE __cp_promoted<double, _A, _B, _C> fma(_A x, _B y, _C z) {
  return fma(double(x), double(y), double(z));
}
template <class _A>
__CP_INLINE __cp_promoted<double, _A> ldexp(_A x, int __n) {
  return ldexp(double(x), __n);
}

#define __CP_CLASSIFY(name)                                       \
  __CP_INLINE bool name(float x) { return __builtin_##name(x); }  \
  __CP_INLINE bool name(double x) { return __builtin_##name(x); } \
  template <class _A>                                             \
  __CP_INLINE __cp_promoted<bool, _A> name(_A x) {                \
    return name(double(x));                                       \
  }
__CP_CLASSIFY(isnan);
__CP_CLASSIFY(isinf);
__CP_CLASSIFY(isfinite);
__CP_CLASSIFY(signbit);

#ifdef __CP_BARE__
// As NVRTC does, this raises to an int's power by repeated squaring.
template <class _T>
__CP_INLINE _T __cp_integer_power(_T x, int __n) {
  _T __result = __n % 2 != 0 ? x : 1;
  for (unsigned __rest = unsigned(abs(__n)) / 2; __rest != 0; __rest /= 2) {
    x *= x;
    if (__rest % 2 != 0) __result *= x;
  }
  return __n < 0 ? 1 / __result : __result;
}
__CP_INLINE float pow(float x, int __n) { return __cp_integer_power(x, __n); }
__CP_INLINE double pow(double x, int __n) { return __cp_integer_power(x, __n); }
#else  // nvcc follows C++, and computes in double.
__CP_INLINE double pow(double x, int __n) { return __n == 2 ? x * x : pow(x, double(__n)); }
__CP_INLINE double pow(float x, int __n) { return pow(double(x), __n); }
#endif

// nvcc gives host code min and max too.
#define __CP_REAL(T, f)                                                           \
  __CP_INLINE T abs(T x) { return fabs(x); }                                      \
  __CP_ALSO_ON_HOST(T min(T x, T y) { return __CP_LEAST(__builtin_fmin##f); })    \
  __CP_ALSO_ON_HOST(T max(T x, T y) { return __CP_GREATEST(__builtin_fmax##f); }) \
  __CP_INLINE T nan##f(const char*) { return __builtin_nan##f(""); }
__CP_REAL(float, f);
__CP_REAL(double, );
__CP_ALSO_ON_HOST(double min(float x, double y) { return min(double(x), y); })
__CP_ALSO_ON_HOST(double min(double x, float y) { return min(x, double(y)); })
__CP_ALSO_ON_HOST(double max(float x, double y) { return max(double(x), y); })
__CP_ALSO_ON_HOST(double max(double x, float y) { return max(x, double(y)); })
