// Mathematics that few programs use, and that only a whole file gets: y0 and j1 are common names of
// variables.
#pragma once
#pragma clang system_header

// The host takes the Bessel functions from the C library. AMD's and SPIR-V's targets name them as missing.
#ifdef __CP_NVIDIA__
#define __CP_BESSEL(T, name, parameters, arguments) \
  __CP_INLINE T name parameters { return __nv_##name arguments; }
#else
#define __CP_BESSEL(T, name, parameters, arguments) extern "C" __device__ T name parameters noexcept;
#endif
#define __CP_BESSEL_KIND(T, kind, f)     \
  __CP_BESSEL(T, kind##0##f, (T x), (x)) \
  __CP_BESSEL(T, kind##1##f, (T x), (x)) \
  __CP_BESSEL(T, kind##n##f, (int __n, T x), (__n, x))
__CP_BESSEL_KIND(float, j, f);
__CP_BESSEL_KIND(float, y, f);
__CP_BESSEL_KIND(double, j, );
__CP_BESSEL_KIND(double, y, );

// The length of a vector with any number of elements.
#define __CP_NORMS(T, f)                                                              \
  __CP_INLINE T norm##f(int __n, const T* __p) {                                      \
    double __length = 0;                                                              \
    for (int __i = 0; __i < __n; ++__i) __length = hypot(__length, double(__p[__i])); \
    return __length;                                                                  \
  }                                                                                   \
  __CP_INLINE T rnorm##f(int __n, const T* __p) { return 1 / norm##f(__n, __p); }     \
  __CP_INLINE int __isnan##f(T x) { return isnan(x); }                                \
  __CP_INLINE int __isinf##f(T x) { return isinf(x); }                                \
  __CP_INLINE int __finite##f(T x) { return isfinite(x); }                            \
  __CP_INLINE int __signbit##f(T x) { return signbit(x); }
__CP_NORMS(float, f);
__CP_NORMS(double, );

#if defined(__CP_NVIDIA__) || !defined(__CP_DEVICE_PASS__)  // The other targets lack these.
#define __CP_DIRECTED_FMA(mode)                                  \
  __CP_INLINE double __fma##mode(double x, double y, double z) { \
    return __CP_NVIDIA_OR(__nv_fma##mode(x, y, z), 0);           \
  }
__CP_DIRECTED_FMA(_rz);
__CP_DIRECTED_FMA(_rd);
__CP_DIRECTED_FMA(_ru);
#endif
