// SPIR-V's mathematics, which is OpenCL's library.
#pragma once
#pragma clang system_header

#define __CP_FLOAT(name) __spirv_ocl_##name
#define __CP_DOUBLE(name) __spirv_ocl_##name

#define __CP_OF_ONE(name)                    \
  __CP_PURE float __spirv_ocl_##name(float); \
  __CP_PURE double __spirv_ocl_##name(double);
#define __CP_OF_TWO(name)                           \
  __CP_PURE float __spirv_ocl_##name(float, float); \
  __CP_PURE double __spirv_ocl_##name(double, double);
// clang-format off
__CP_OF_ONE(sqrt) __CP_OF_ONE(rsqrt) __CP_OF_ONE(cbrt) __CP_OF_ONE(fabs) __CP_OF_ONE(floor) __CP_OF_ONE(ceil)
__CP_OF_ONE(trunc) __CP_OF_ONE(round) __CP_OF_ONE(rint) __CP_OF_ONE(exp) __CP_OF_ONE(exp2) __CP_OF_ONE(exp10)
__CP_OF_ONE(expm1) __CP_OF_ONE(log) __CP_OF_ONE(log2) __CP_OF_ONE(log10) __CP_OF_ONE(log1p) __CP_OF_ONE(logb)
__CP_OF_ONE(sin) __CP_OF_ONE(cos) __CP_OF_ONE(tan) __CP_OF_ONE(asin) __CP_OF_ONE(acos) __CP_OF_ONE(atan)
__CP_OF_ONE(sinh) __CP_OF_ONE(cosh) __CP_OF_ONE(tanh) __CP_OF_ONE(asinh) __CP_OF_ONE(acosh) __CP_OF_ONE(atanh)
__CP_OF_ONE(erf) __CP_OF_ONE(erfc) __CP_OF_ONE(lgamma) __CP_OF_ONE(tgamma) __CP_OF_ONE(sinpi) __CP_OF_ONE(cospi)
__CP_OF_TWO(pow) __CP_OF_TWO(fmod) __CP_OF_TWO(remainder) __CP_OF_TWO(atan2) __CP_OF_TWO(hypot)
__CP_OF_TWO(copysign) __CP_OF_TWO(fdim) __CP_OF_TWO(nextafter)
// clang-format on
#undef __CP_OF_ONE
#undef __CP_OF_TWO

// The functions with other parameters. OpenCL has no nearbyint, and leaves ilogb of 0 and of NaN open.
#define __CP_OTHERS_OF(T)                                                                                 \
  __CP_PURE T __spirv_ocl_fma(T, T, T);                                                                   \
  __CP_PURE T __spirv_ocl_ldexp(T, int);                                                                  \
  __CP_INLINE T __spirv_ocl_nearbyint(T x) { return __spirv_ocl_rint(x); }                                \
  __CP_INLINE int __spirv_ocl_ilogb(T x) { return x == x ? int(__spirv_ocl_logb(x)) : -__INT_MAX__ - 1; } \
  __device__ T __spirv_ocl_modf(T, T*);                                                                   \
  __device__ T __spirv_ocl_frexp(T, int*);                                                                \
  __device__ T __spirv_ocl_remquo(T, T, int*);
                                    __CP_OTHERS_OF(float) __CP_OTHERS_OF(double)
#undef __CP_OTHERS_OF
