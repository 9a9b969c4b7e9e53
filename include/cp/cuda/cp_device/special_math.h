// The mathematical functions that CUDA has and C lacks. nvcc gives most of them to host code too. Their
// portable forms compute in double, and round once.
#pragma once
#pragma clang system_header

__CP_BOTH double __cp_rsqrt(double x) { return 1 / sqrt(x); }
__CP_BOTH double __cp_rcbrt(double x) { return 1 / cbrt(x); }

// The argument is reduced exactly, to within a quarter turn of zero, before it is multiplied by pi.
__CP_BOTH double __cp_sinpi(double x) {
  const double __turn = remainder(x, 2.0), __size = fabs(__turn), __near = fmin(__size, 1 - __size);
  return copysign(sin(3.141592653589793 * __near), __near == 0 ? x : __turn);
}
__CP_BOTH double __cp_cospi(double x) { return sin(3.141592653589793 * (0.5 - fabs(remainder(x, 2.0)))); }

// erfc(-x / sqrt(2)) / 2. Far below zero erfc magnifies the quotient's rounding error, so that is made good.
__CP_BOTH double __cp_normcdf(double x) {
  const double __high = -0x1.6a09e667f3bcdp-1, __low = 0x1.bdd3413b26456p-55;  // Their sum is -1 / sqrt(2).
  const double __t = x * __high, __result = erfc(__t) / 2;
  return x < -1 && x > -40 ? __result - 2 * __t * (fma(x, __high, -__t) + x * __low) * __result : __result;
}

// Solves erfc(x) = y for 0 < y < 1, by Newton's method on the logarithm, which converges from above.
__host__ __device__ inline double __cp_upper_erfcinv(double y) {
  double x = sqrt(-log(y));
  for (int __step = 0; __step < 7; ++__step) {
    if (y > 1e-290) {
      const double __value = erfc(x);
      x += log1p((__value - y) / y) * 0.886226925452758 * exp(log(__value) + x * x);
    } else {  // erfc's own result would be denormal and lose digits, so this inverts its asymptotic series.
      const double __t = 0.5 / (x * x),
                   __series = 1 - __t * (1 - 3 * __t * (1 - 5 * __t * (1 - 7 * __t * (1 - 9 * __t))));
      x = sqrt(log(__series / (1.772453850905516 * x)) - log(y));
    }
  }
  return x;
}
// Solves erf(x) = y for |y| <= 0.5, by Newton's method.
__host__ __device__ inline double __cp_central_erfinv(double y) {
  double x = y * 0.886226925452758;  // sqrt(pi) / 2, the inverse of erf's slope at 0.
  for (int __step = 0; __step < 4; ++__step) x -= (erf(x) - y) * 0.886226925452758 * exp(x * x);
  return x;
}
__host__ __device__ inline double __cp_erfcinv(double y) {
  if (!(y > 0 && y < 2)) return y == 0 ? __builtin_inf() : y == 2 ? -__builtin_inf() : __builtin_nan("");
  if (y >= 0.5 && y <= 1.5) return __cp_central_erfinv(1 - y);
  return copysign(__cp_upper_erfcinv(fmin(y, 2 - y)), 1 - y);
}
__CP_BOTH double __cp_erfinv(double y) {
  return copysign(fabs(y) <= 0.5 ? __cp_central_erfinv(y) : __cp_erfcinv(1 - fabs(y)), y);
}
__CP_BOTH double __cp_normcdfinv(double __p) { return -1.4142135623730951 * __cp_erfcinv(2 * __p) + 0; }

// Lengths of vectors. Where a step overflows, they start again with a quarter of each element.
__CP_BOTH double __cp_hypot(double x, double y, double z, double w, double __scale) {
  return hypot(hypot(x * __scale, y * __scale), hypot(z * __scale, w * __scale));
}
__CP_BOTH double __cp_length(double x, double y, double z, double w) {
  const double __length = __cp_hypot(x, y, z, w, 1);
  return isinf(__length) ? 4 * __cp_hypot(x, y, z, w, 0.25) : __length;
}
__CP_BOTH double __cp_inverse_length(double x, double y, double z, double w) {
  const double __length = __cp_hypot(x, y, z, w, 1);
  return isinf(__length) ? 0.25 / __cp_hypot(x, y, z, w, 0.25) : 1 / __length;
}

// exp(x * x) * erfc(x). The square's rounding error is made good; from 25 on, erfc is near its underflow, and
// the asymptotic series takes over.
__host__ __device__ inline double __cp_erfcx(double x) {
  if (x > 25) {
    const double __t = 0.5 / x / x;
    return 0.5641895835477563 / x *
           (1 - __t * (1 - 3 * __t * (1 - 5 * __t * (1 - 7 * __t * (1 - 9 * __t * (1 - 11 * __t))))));
  }
  const double __square = x * x, __result = exp(__square) * erfc(x);
  return isinf(__result) ? __result : fma(__result, fma(x, x, -__square), __result);
}

// The forms for the host are weak, since newer C libraries have some of them.
#ifdef __CP_BARE__
#define __CP_FOR_HOST(name)
#else
#define __CP_FOR_HOST(name)                                                                          \
  __CP_WEAK inline float name##f(float x) { return __cp_##name(x); }                                 \
  __CP_WEAK inline float name(float x) { return __cp_##name(x); }                                    \
  template <class _A>                                                                                \
  inline typename __cp_if<__is_arithmetic(_A) && !__is_same(_A, float), double>::__type name(_A x) { \
    return __cp_##name(x);                                                                           \
  }
#endif
#define __CP_SPECIAL_AS(name, portable32)                                           \
  __CP_UNARY_AS(float, double, name, __CP_NVIDIA_OR(__nv_##name##f(x), portable32), \
                __CP_NVIDIA_OR(__nv_##name(x), __cp_##name(x)))                     \
  __CP_FOR_HOST(name)
#define __CP_SPECIAL(name) __CP_SPECIAL_AS(name, __cp_##name(x))
#ifdef __CP_SPIRV__
__CP_SPECIAL_AS(rsqrt, __spirv_ocl_rsqrt(x));
#else
__CP_SPECIAL_AS(rsqrt, 1 / sqrtf(x));
#endif
__CP_SPECIAL(rcbrt);
__CP_SPECIAL(sinpi);
__CP_SPECIAL(cospi);
__CP_SPECIAL(normcdf);
__CP_SPECIAL(erfinv);
__CP_SPECIAL(erfcinv);
__CP_SPECIAL(normcdfinv);
__CP_SPECIAL(erfcx);

#define __CP_SEVERAL(T, f)                                                               \
  __CP_INLINE void sincospi##f(T x, T* __s, T* __c) {                                    \
    __CP_NVIDIA_OR(__nv_sincospi##f(x, __s, __c), *__s = sinpi(x), *__c = cospi(x));     \
  }                                                                                      \
  __CP_INLINE T rhypot##f(T x, T y) {                                                    \
    return __CP_NVIDIA_OR(__nv_rhypot##f(x, y), __cp_inverse_length(x, y, 0, 0));        \
  }                                                                                      \
  __CP_INLINE T norm3d##f(T x, T y, T z) {                                               \
    return __CP_NVIDIA_OR(__nv_norm3d##f(x, y, z), __cp_length(x, y, z, 0));             \
  }                                                                                      \
  __CP_INLINE T rnorm3d##f(T x, T y, T z) {                                              \
    return __CP_NVIDIA_OR(__nv_rnorm3d##f(x, y, z), __cp_inverse_length(x, y, z, 0));    \
  }                                                                                      \
  __CP_INLINE T norm4d##f(T x, T y, T z, T w) {                                          \
    return __CP_NVIDIA_OR(__nv_norm4d##f(x, y, z, w), __cp_length(x, y, z, w));          \
  }                                                                                      \
  __CP_INLINE T rnorm4d##f(T x, T y, T z, T w) {                                         \
    return __CP_NVIDIA_OR(__nv_rnorm4d##f(x, y, z, w), __cp_inverse_length(x, y, z, w)); \
  }
__CP_SEVERAL(float, f);
__CP_SEVERAL(double, );
__CP_INLINE void sincospi(float x, float* __s, float* __c) { sincospif(x, __s, __c); }
