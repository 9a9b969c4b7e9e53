// CUDA's mathematical functions, on the compiler's built-ins and the C library.
//
// A function has NVRTC's overloads, so that arguments convert as they do on the cuda adapter. A call that
// NVRTC finds ambiguous, such as sqrt(2) or fmin(1.f, 2.), computes in double, as it does with nvcc.
#pragma clang system_header

template <bool, class _R>
struct __cp_if {};
template <class _R>
struct __cp_if<true, _R> {
  typedef _R type;
};

// The result type `_R`, if arguments of these types leave the choice between float and double open.
template <class _R, class... _T>
using __cp_promoted = typename __cp_if<(__is_arithmetic(_T) && ...) &&
                                           ((__is_same(_T, long double) || ...) ||
                                            (__is_same(_T, float) || ...) == (__is_same(_T, double) || ...)),
                                       _R>::type;

// Each of these three defines name##f, and the overloads of `name`. `f` is the suffix for float.
#define __CP_UNARY_AS(R32, R64, name, body32, body64) \
  __CP_INLINE R32 name##f(float x) { return body32; } \
  __CP_INLINE R32 name(float x) { return body32; }    \
  __CP_INLINE R64 name(double x) { return body64; }   \
  template <class _A>                                 \
  __CP_INLINE __cp_promoted<R64, _A> name(_A x) {     \
    return name(double(x));                           \
  }
#define __CP_UNARY(name) __CP_UNARY_AS(float, double, name, __builtin_##name##f(x), __builtin_##name(x))
#define __CP_BINARY_AS(name, body32, body64)                     \
  __CP_INLINE float name##f(float x, float y) { return body32; } \
  __CP_INLINE float name(float x, float y) { return body32; }    \
  __CP_INLINE double name(double x, double y) { return body64; } \
  template <class _A, class _B>                                  \
  __CP_INLINE __cp_promoted<double, _A, _B> name(_A x, _B y) {   \
    return name(double(x), double(y));                           \
  }
#define __CP_BINARY(name) __CP_BINARY_AS(name, __builtin_##name##f(x, y), __builtin_##name(x, y))

// What the C library has

__CP_UNARY(sqrt);
__CP_UNARY(cbrt);
__CP_UNARY(fabs);
__CP_UNARY(floor);
__CP_UNARY(ceil);
__CP_UNARY(trunc);
__CP_UNARY(round);
__CP_UNARY(rint);
__CP_UNARY(nearbyint);
__CP_UNARY(exp);
__CP_UNARY(exp2);
__CP_UNARY(exp10);
__CP_UNARY(expm1);
__CP_UNARY(log);
__CP_UNARY(log2);
__CP_UNARY(log10);
__CP_UNARY(log1p);
__CP_UNARY(logb);
__CP_UNARY(sin);
__CP_UNARY(cos);
__CP_UNARY(tan);
__CP_UNARY(asin);
__CP_UNARY(acos);
__CP_UNARY(atan);
__CP_UNARY(sinh);
__CP_UNARY(cosh);
__CP_UNARY(tanh);
__CP_UNARY(asinh);
__CP_UNARY(acosh);
__CP_UNARY(atanh);
__CP_UNARY(erf);
__CP_UNARY(erfc);
__CP_UNARY(lgamma);
__CP_UNARY(tgamma);
__CP_UNARY_AS(int, int, ilogb, __builtin_ilogbf(x), __builtin_ilogb(x));
__CP_BINARY(pow);
__CP_BINARY(fmod);
__CP_BINARY(remainder);
__CP_BINARY(atan2);
__CP_BINARY(hypot);
__CP_BINARY(copysign);
__CP_BINARY(fdim);
__CP_BINARY(nextafter);

// The conversion to an integer saturates, which the C library's own functions do not.
__CP_UNARY_AS(long, long, lrint, rint(x), rint(x));
__CP_UNARY_AS(long, long, lround, round(x), round(x));
__CP_UNARY_AS(long long, long long, llrint, rint(x), rint(x));
__CP_UNARY_AS(long long, long long, llround, round(x), round(x));

// A GPU orders -0 below +0. Of two zeros, the sum is the greater.
__CP_BINARY_AS(fmin, (x == 0) & (y == 0) ? -(-x - y) : __builtin_fminf(x, y),
               (x == 0) & (y == 0) ? -(-x - y) : __builtin_fmin(x, y));
__CP_BINARY_AS(fmax, (x == 0) & (y == 0) ? x + y : __builtin_fmaxf(x, y),
               (x == 0) & (y == 0) ? x + y : __builtin_fmax(x, y));

// The functions with other parameters. `name` is the suffix of their names, and `f` that of the built-ins.
#define __CP_OTHERS(T, name, f)                                                         \
  __CP_INLINE T fma##name(T x, T y, T z) { return __builtin_fma##f(x, y, z); }          \
  __CP_INLINE T ldexp##name(T x, int n) { return __builtin_ldexp##f(x, n); }            \
  __CP_INLINE T scalbn##name(T x, int n) { return __builtin_ldexp##f(x, n); }           \
  __CP_INLINE T scalbln##name(T x, long n) { return __builtin_scalbln##f(x, n); }       \
  __CP_INLINE T modf##name(T x, T* whole) { return __builtin_modf##f(x, whole); }       \
  __CP_INLINE T remquo##name(T x, T y, int* n) { return __builtin_remquo##f(x, y, n); } \
  __CP_INLINE void sincos##name(T x, T* s, T* c) { *s = sin(x), *c = cos(x); }          \
  __CP_INLINE T frexp##name(T x, int* n) {                                              \
    const T fraction = __builtin_frexp##f(x, n);                                        \
    if (!__builtin_isfinite(x)) *n = 0;                                                 \
    return fraction;                                                                    \
  }
__CP_OTHERS(float, f, f);
__CP_OTHERS(float, , f);
__CP_OTHERS(double, , );
template <class _A, class _B, class _C>
__CP_INLINE __cp_promoted<double, _A, _B, _C> fma(_A x, _B y, _C z) {
  return fma(double(x), double(y), double(z));
}
template <class _A>
__CP_INLINE __cp_promoted<double, _A> ldexp(_A x, int n) {
  return ldexp(double(x), n);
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

// NVRTC raises to an int's power by repeated squaring, and so does the built-in.
#define __CP_REAL(T, f)                                             \
  __CP_INLINE T pow(T x, int n) { return __builtin_powi##f(x, n); } \
  __CP_INLINE T abs(T x) { return fabs(x); }                        \
  __CP_INLINE T min(T x, T y) { return fmin(x, y); }                \
  __CP_INLINE T max(T x, T y) { return fmax(x, y); }                \
  __CP_INLINE T nan##f(const char*) { return __builtin_nan##f(""); }
__CP_REAL(float, f);
__CP_REAL(double, );
__CP_INLINE double min(float x, double y) { return fmin(x, y); }
__CP_INLINE double min(double x, float y) { return fmin(x, y); }
__CP_INLINE double max(float x, double y) { return fmax(x, y); }
__CP_INLINE double max(double x, float y) { return fmax(x, y); }

// What the C library lacks. The forms for float compute in double, and round once.

#define __CP_THROUGH_DOUBLE(name) __CP_UNARY_AS(float, double, name, __cp_##name(x), __cp_##name(x))

__CP_UNARY_AS(float, double, rsqrt, 1 / sqrt(x), 1 / sqrt(x));
__CP_UNARY_AS(float, double, rcbrt, 1 / cbrt(double(x)), 1 / cbrt(x));

// The argument is reduced exactly, to within a quarter turn of zero, before it is multiplied by pi.
__CP_INLINE double __cp_sinpi(double x) {
  const double turn = remainder(x, 2.0), size = fabs(turn), near = fmin(size, 1 - size);
  return copysign(sin(3.141592653589793 * near), near == 0 ? x : turn);
}
__CP_INLINE double __cp_cospi(double x) { return sin(3.141592653589793 * (0.5 - fabs(remainder(x, 2.0)))); }
__CP_THROUGH_DOUBLE(sinpi);
__CP_THROUGH_DOUBLE(cospi);
__CP_INLINE void sincospif(float x, float* s, float* c) { *s = sinpi(x), *c = cospi(x); }
__CP_INLINE void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }
__CP_INLINE void sincospi(double x, double* s, double* c) { *s = sinpi(x), *c = cospi(x); }

// erfc(-x / sqrt(2)) / 2. Far below zero erfc magnifies the quotient's rounding error, so that is made good.
__CP_INLINE double __cp_normcdf(double x) {
  const double high = -0x1.6a09e667f3bcdp-1, low = 0x1.bdd3413b26456p-55;  // Their sum is -1 / sqrt(2).
  const double t = x * high, result = erfc(t) / 2;
  return x < -1 && x > -40 ? result - 2 * t * (fma(x, high, -t) + x * low) * result : result;
}
__CP_THROUGH_DOUBLE(normcdf);

// Solves erfc(x) = y for 0 < y < 1, by Newton's method on the logarithm, which converges from above.
inline __device__ double __cp_upper_erfcinv(double y) {
  double x = sqrt(-log(y));
  for (int step = 0; step < 7; ++step) {
    if (y > 1e-290) {
      const double value = erfc(x);
      x += log1p((value - y) / y) * 0.886226925452758 * exp(log(value) + x * x);
    } else {  // erfc's own result would be denormal and lose digits, so this inverts its asymptotic series.
      const double t = 0.5 / (x * x), series = 1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t * (1 - 9 * t))));
      x = sqrt(log(series / (1.772453850905516 * x)) - log(y));
    }
  }
  return x;
}
// Solves erf(x) = y for |y| <= 0.5, by Newton's method.
inline __device__ double __cp_central_erfinv(double y) {
  double x = y * 0.886226925452758;  // sqrt(pi) / 2, the inverse of erf's slope at 0.
  for (int step = 0; step < 4; ++step) x -= (erf(x) - y) * 0.886226925452758 * exp(x * x);
  return x;
}
inline __device__ double __cp_erfcinv(double y) {
  if (!(y > 0 && y < 2)) return y == 0 ? __builtin_inf() : y == 2 ? -__builtin_inf() : nan("");
  if (y >= 0.5 && y <= 1.5) return __cp_central_erfinv(1 - y);
  return copysign(__cp_upper_erfcinv(fmin(y, 2 - y)), 1 - y);
}
__CP_INLINE double __cp_erfinv(double y) {
  return copysign(fabs(y) <= 0.5 ? __cp_central_erfinv(y) : __cp_erfcinv(1 - fabs(y)), y);
}
__CP_INLINE double __cp_normcdfinv(double p) { return -1.4142135623730951 * __cp_erfcinv(2 * p) + 0; }
__CP_THROUGH_DOUBLE(erfinv);
__CP_THROUGH_DOUBLE(erfcinv);
__CP_THROUGH_DOUBLE(normcdfinv);

// Lengths of vectors. Where a step overflows, they start again with a quarter of each element.
#define __CP_LENGTHS(T, f)                                                            \
  __CP_INLINE T rhypot##f(T x, T y) { return __cp_inverse_length(x, y, 0, 0); }       \
  __CP_INLINE T norm3d##f(T x, T y, T z) { return __cp_length(x, y, z, 0); }          \
  __CP_INLINE T rnorm3d##f(T x, T y, T z) { return __cp_inverse_length(x, y, z, 0); } \
  __CP_INLINE T norm4d##f(T x, T y, T z, T w) { return __cp_length(x, y, z, w); }     \
  __CP_INLINE T rnorm4d##f(T x, T y, T z, T w) { return __cp_inverse_length(x, y, z, w); }
__CP_INLINE double __cp_hypot(double x, double y, double z, double w, double scale) {
  return hypot(hypot(x * scale, y * scale), hypot(z * scale, w * scale));
}
__CP_INLINE double __cp_length(double x, double y, double z, double w) {
  const double length = __cp_hypot(x, y, z, w, 1);
  return isinf(length) ? 4 * __cp_hypot(x, y, z, w, 0.25) : length;
}
__CP_INLINE double __cp_inverse_length(double x, double y, double z, double w) {
  const double length = __cp_hypot(x, y, z, w, 1);
  return isinf(length) ? 0.25 / __cp_hypot(x, y, z, w, 0.25) : 1 / length;
}
__CP_LENGTHS(float, f);
__CP_LENGTHS(double, );
