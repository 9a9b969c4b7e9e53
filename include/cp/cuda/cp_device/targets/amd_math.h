// The mathematics on AMD's GPUs, from ROCm's device library ocml.
#pragma once
#pragma clang system_header

#define __CP_FLOAT(name) __ocml_##name##_f32
#define __CP_DOUBLE(name) __ocml_##name##_f64

// These declare a function of one or two arguments, for float and for double.
#define __CP_OCML extern "C" __device__ __attribute__((const))
#define __CP_OCML_1(name)                     \
  __CP_OCML float __ocml_##name##_f32(float); \
  __CP_OCML double __ocml_##name##_f64(double);
#define __CP_OCML_2(name)                            \
  __CP_OCML float __ocml_##name##_f32(float, float); \
  __CP_OCML double __ocml_##name##_f64(double, double);

// clang-format off
__CP_OCML_1(cbrt) __CP_OCML_1(fabs) __CP_OCML_1(floor) __CP_OCML_1(ceil) __CP_OCML_1(trunc) __CP_OCML_1(round)
__CP_OCML_1(rint) __CP_OCML_1(nearbyint) __CP_OCML_1(exp) __CP_OCML_1(exp2) __CP_OCML_1(exp10) __CP_OCML_1(expm1)
__CP_OCML_1(log) __CP_OCML_1(log2) __CP_OCML_1(log10) __CP_OCML_1(log1p) __CP_OCML_1(logb) __CP_OCML_1(sin)
__CP_OCML_1(cos) __CP_OCML_1(tan) __CP_OCML_1(asin) __CP_OCML_1(acos) __CP_OCML_1(atan) __CP_OCML_1(sinh)
__CP_OCML_1(cosh) __CP_OCML_1(tanh) __CP_OCML_1(asinh) __CP_OCML_1(acosh) __CP_OCML_1(atanh) __CP_OCML_1(erf)
__CP_OCML_1(erfc) __CP_OCML_1(lgamma) __CP_OCML_1(tgamma)
__CP_OCML_2(pow) __CP_OCML_2(fmod) __CP_OCML_2(remainder) __CP_OCML_2(atan2) __CP_OCML_2(hypot)
__CP_OCML_2(copysign) __CP_OCML_2(fdim) __CP_OCML_2(nextafter)
// clang-format on

// The compiler's own root follows --prec-sqrt.
#define __ocml_sqrt_f32 __builtin_sqrtf
#define __ocml_sqrt_f64 __builtin_sqrt

// ocml writes a second result only to a thread's private memory. The overloads here take any pointer.
#define __CP_PRIVATE(type) __attribute__((address_space(5))) type*
#define __CP_SECOND_RESULT(Second, function, ...)                                \
  Second __second;                                                               \
  const auto __first = function(__VA_ARGS__, (__CP_PRIVATE(Second)) & __second); \
  *__to = __second;                                                              \
  return __first;
#define __CP_OCML_OTHERS(T, suffix)                                                                      \
  __CP_OCML T __ocml_fma##suffix(T, T, T);                                                               \
  __CP_OCML T __ocml_ldexp##suffix(T, int);                                                              \
  __CP_OCML int __ocml_ilogb##suffix(T);                                                                 \
  extern "C" __device__ T __ocml_modf##suffix(T, __CP_PRIVATE(T));                                       \
  extern "C" __device__ T __ocml_frexp##suffix(T, __CP_PRIVATE(int));                                    \
  extern "C" __device__ T __ocml_remquo##suffix(T, T, __CP_PRIVATE(int));                                \
  __CP_INLINE T __ocml_modf##suffix(T __x, T* __to) { __CP_SECOND_RESULT(T, __ocml_modf##suffix, __x); } \
  __CP_INLINE T __ocml_frexp##suffix(T __x, int* __to) {                                                 \
    __CP_SECOND_RESULT(int, __ocml_frexp##suffix, __x);                                                  \
  }                                                                                                      \
  __CP_INLINE T __ocml_remquo##suffix(T __x, T __y, int* __to) {                                         \
    __CP_SECOND_RESULT(int, __ocml_remquo##suffix, __x, __y);                                            \
  }
                                __CP_OCML_OTHERS(float, _f32);
__CP_OCML_OTHERS(double, _f64);
