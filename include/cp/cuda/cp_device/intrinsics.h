// CUDA's intrinsics for float and double: approximate functions, rounded arithmetic and conversions.
#pragma once
#pragma clang system_header

// Off NVIDIA the approximate functions are the exact ones, except where NVIDIA documents another edge value.
__CP_INLINE float __expf(float x) { return __CP_NVIDIA_OR(__nv_fast_expf(x), expf(x)); }
__CP_INLINE float __exp10f(float x) { return __CP_NVIDIA_OR(__nv_fast_exp10f(x), exp10f(x)); }
__CP_INLINE float __logf(float x) { return __CP_NVIDIA_OR(__nv_fast_logf(x), logf(x)); }
__CP_INLINE float __log2f(float x) { return __CP_NVIDIA_OR(__nv_fast_log2f(x), log2f(x)); }
__CP_INLINE float __log10f(float x) { return __CP_NVIDIA_OR(__nv_fast_log10f(x), log10f(x)); }
__CP_INLINE float __sinf(float x) { return __CP_NVIDIA_OR(__nv_fast_sinf(x), sinf(x)); }
__CP_INLINE float __cosf(float x) { return __CP_NVIDIA_OR(__nv_fast_cosf(x), cosf(x)); }
__CP_INLINE float __tanf(float x) { return __CP_NVIDIA_OR(__nv_fast_tanf(x), tanf(x)); }
__CP_INLINE float __tanhf(float x) { return __CP_NVIDIA_OR(__cp_fast_tanhf(x), tanhf(x)); }
__CP_INLINE void __sincosf(float x, float* __s, float* __c) {
  __CP_NVIDIA_OR(__nv_fast_sincosf(x, __s, __c), sincosf(x, __s, __c));
}
// A GPU computes exp2(y * log2(x)), which is NaN for a negative x, and for 0 times infinity.
__CP_INLINE float __powf(float x, float y) {
  return __CP_NVIDIA_OR(__nv_fast_powf(x, y), exp2(y * log2(double(x))));
}
// A GPU multiplies by the reciprocal, and flushes that to zero where it is denormal.
__CP_INLINE float __fdividef(float x, float y) {
  return __CP_NVIDIA_OR(__nv_fast_fdividef(x, y), fabsf(y) > 0x1p126f ? x * copysignf(0, y) : x / y);
}
__CP_INLINE float fdividef(float x, float y) { return x / y; }
__CP_INLINE float __saturatef(float x) { return __CP_NVIDIA_OR(__nv_saturatef(x), x > 0 ? fminf(x, 1) : 0); }

// These never fuse with another operation, whatever the build's options.
#define __CP_UNFUSED _Pragma("clang fp contract(off)")
#define __CP_ROUNDED(T, p)                                                                        \
  __CP_INLINE T __##p##add_rn(T x, T y) {                                                         \
    __CP_UNFUSED return __CP_NVIDIA_OR(__nv_##p##add_rn(x, y), x + y);                            \
  }                                                                                               \
  __CP_INLINE T __##p##sub_rn(T x, T y) {                                                         \
    __CP_UNFUSED return __CP_NVIDIA_OR(__nv_##p##add_rn(x, -y), x - y);                           \
  }                                                                                               \
  __CP_INLINE T __##p##mul_rn(T x, T y) {                                                         \
    __CP_UNFUSED return __CP_NVIDIA_OR(__nv_##p##mul_rn(x, y), x * y);                            \
  }                                                                                               \
  __CP_INLINE T __##p##div_rn(T x, T y) { return __CP_NVIDIA_OR(__nv_##p##div_rn(x, y), x / y); } \
  __CP_INLINE T __##p##rcp_rn(T x) { return __CP_NVIDIA_OR(__nv_##p##rcp_rn(x), 1 / x); }         \
  __CP_INLINE T __##p##sqrt_rn(T x) { return __CP_NVIDIA_OR(__nv_##p##sqrt_rn(x), sqrt(x)); }
__CP_ROUNDED(float, f);
__CP_ROUNDED(double, d);
__CP_INLINE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
__CP_INLINE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
__CP_INLINE float __frsqrt_rn(float x) { return __CP_NVIDIA_OR(__nv_frsqrt_rn(x), 1 / sqrt(double(x))); }

// Conversions. libcp's build makes every one to an integer saturate.

#define __CP_CONVERSIONS(T, name, Integer)                                                              \
  __CP_INLINE Integer __##T##2##name##_rz(T x) { return __CP_NVIDIA_OR(__nv_##T##2##name##_rz(x), x); } \
  __CP_INLINE Integer __##T##2##name##_rn(T x) {                                                        \
    return __CP_NVIDIA_OR(__nv_##T##2##name##_rn(x), rint(x));                                          \
  }                                                                                                     \
  __CP_INLINE Integer __##T##2##name##_rd(T x) {                                                        \
    return __CP_NVIDIA_OR(__nv_##T##2##name##_rd(x), floor(x));                                         \
  }                                                                                                     \
  __CP_INLINE Integer __##T##2##name##_ru(T x) {                                                        \
    return __CP_NVIDIA_OR(__nv_##T##2##name##_ru(x), ceil(x));                                          \
  }                                                                                                     \
  __CP_INLINE T __##name##2##T##_rn(Integer x) { return x; }
#define __CP_CONVERT(name, Integer)       \
  __CP_CONVERSIONS(float, name, Integer); \
  __CP_CONVERSIONS(double, name, Integer);
__CP_CONVERT(int, int);
__CP_CONVERT(uint, unsigned);
__CP_CONVERT(ll, long long);
__CP_CONVERT(ull, unsigned long long);
__CP_INLINE float __double2float_rn(double x) { return x; }

__CP_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__CP_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__CP_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__CP_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__CP_INLINE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
__CP_INLINE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
__CP_INLINE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__CP_INLINE int __double2loint(double x) { return __double_as_longlong(x); }
__CP_INLINE double __hiloint2double(int __high, int __low) {
  return __longlong_as_double(__cp_join(__low, __high));
}
