// The 8-bit floating-point formats E4M3 and E5M2: conversions of their bits, and types for one, two and four
// numbers.
#ifndef __CUDA_FP8_H__  // Programs test this name.
#define __CUDA_FP8_H__
#pragma GCC system_header

#include "cuda_bf16.h"

#define __CUDA_FP8_TYPES_EXIST__

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

#ifdef __cplusplus
namespace __cp_library {

// After E4M3's largest number comes its NaN, for it has no infinity. After E5M2's comes its infinity.
template <class _Wide>
__CP_LIBRARY_BOTH unsigned __to_fp8(_Wide __a, __nv_saturation_t __saturate,
                                    __nv_fp8_interpretation_t __format) {
  const unsigned __size =
      __format == __NV_E4M3 ? __round_magnitude<4, 3, __rn>(__a) : __round_magnitude<5, 2, __rn>(__a);
  const unsigned __most = (__format == __NV_E4M3 ? 0x7e : 0x7b) + (__saturate == __NV_NOSAT);
  return __a != __a ? 0x7f : (__size < __most ? __size : __most) | __is_negative(__a) << 7;
}

__CP_LIBRARY_BOTH unsigned __to_fp8x2(float __low, float __high, __nv_saturation_t __saturate,
                                      __nv_fp8_interpretation_t __format) {
#if __CP_LIBRARY_SM >= 890
  if (__saturate == __NV_SATFINITE) {
    unsigned short __r;
    if (__format == __NV_E4M3) {
      __asm__("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(__r) : "f"(__high), "f"(__low));
    } else {
      __asm__("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(__r) : "f"(__high), "f"(__low));
    }
    return __r;
  }
#endif
  return __to_fp8(__low, __saturate, __format) | __to_fp8(__high, __saturate, __format) << 8;
}

// The bits of the half with the same value. E5M2 is a half's top byte.
__CP_LIBRARY_BOTH __one __from_fp8(unsigned __a, __nv_fp8_interpretation_t __format) {
  const unsigned __size = __a & 0x7f;
  if (__size > (__format == __NV_E4M3 ? 0x7eu : 0x7cu)) return __binary16::__nan;
  if (__format == __NV_E5M2) return __a << 8;
  return __binary16::__narrow(__widen_magnitude<4, 3>(__size)) | (__a & 0x80) << 8;
}

__CP_LIBRARY_BOTH __two __from_fp8x2(unsigned short __a, __nv_fp8_interpretation_t __format) {
#if __CP_LIBRARY_SM >= 890
  __two __r;
  if (__format == __NV_E4M3) {
    __asm__("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(__r) : "h"(__a));
  } else {
    __asm__("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(__r) : "h"(__a));
  }
  return __r;
#else
  return __pair(__from_fp8(__a & 0xff, __format), __from_fp8(__a >> 8, __format));
#endif
}

}  // namespace __cp_library

#define __CP_TO_FP8(_Result, _Name, _From, ...)                            \
  __CP_LIBRARY_BOTH _Result _Name(_From __a, __nv_saturation_t __saturate, \
                                  __nv_fp8_interpretation_t __format) {    \
    return __VA_ARGS__;                                                    \
  }
#define __CP_LIBRARY_ROUNDED(_Value) __cp_library::__to_fp8(_Value, __saturate, __format)
#define __CP_LIBRARY_ROUNDED2(_Low, _High) __cp_library::__to_fp8x2(_Low, _High, __saturate, __format)
__CP_TO_FP8(__nv_fp8_storage_t, __nv_cvt_double_to_fp8, double, __CP_LIBRARY_ROUNDED(__a))
__CP_TO_FP8(__nv_fp8_storage_t, __nv_cvt_float_to_fp8, float, __CP_LIBRARY_ROUNDED2(__a, 0))
__CP_TO_FP8(__nv_fp8_storage_t, __nv_cvt_halfraw_to_fp8, __half_raw,
            __CP_LIBRARY_ROUNDED2(__half2float(__a), 0))
__CP_TO_FP8(__nv_fp8_storage_t, __nv_cvt_bfloat16raw_to_fp8, __nv_bfloat16_raw,
            __CP_LIBRARY_ROUNDED2(__bfloat162float(__a), 0))
__CP_TO_FP8(__nv_fp8x2_storage_t, __nv_cvt_double2_to_fp8x2, double2,
            __CP_LIBRARY_ROUNDED(__a.x) | __CP_LIBRARY_ROUNDED(__a.y) << 8)
__CP_TO_FP8(__nv_fp8x2_storage_t, __nv_cvt_float2_to_fp8x2, float2, __CP_LIBRARY_ROUNDED2(__a.x, __a.y))
__CP_TO_FP8(__nv_fp8x2_storage_t, __nv_cvt_halfraw2_to_fp8x2, __half2_raw,
            __CP_LIBRARY_ROUNDED2(__low2float(__a), __high2float(__a)))
__CP_TO_FP8(__nv_fp8x2_storage_t, __nv_cvt_bfloat16raw2_to_fp8x2, __nv_bfloat162_raw,
            __CP_LIBRARY_ROUNDED2(__low2float(__a), __high2float(__a)))
#undef __CP_TO_FP8
#undef __CP_LIBRARY_ROUNDED
#undef __CP_LIBRARY_ROUNDED2

__CP_LIBRARY_BOTH __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t __a,
                                                         __nv_fp8_interpretation_t __format) {
  return __cp_library::__bits_as<__half2_raw>(__cp_library::__from_fp8x2(__a, __format));
}
__CP_LIBRARY_BOTH __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t __a,
                                                     __nv_fp8_interpretation_t __format) {
  return {__nv_cvt_fp8x2_to_halfraw2(__a, __format).x};
}

// The types. Their conversions are all explicit, and saturate.

// clang-format off
#define __CP_FP8_FROM(_Type, _From, _Convert, _Format) \
  __CP_LIBRARY_BOTH explicit _Type(_From __a) : __x(_Convert(__a, __NV_SATFINITE, _Format)) {}
#define __CP_FP8_TO_INTEGER(_Integer) \
  __CP_LIBRARY_BOTH explicit operator _Integer() const { \
    return __cp_library::__float_to_integer<_Integer, __cp_library::__rz>(float(*this)); \
  }
#define __CP_FP8_INTEGER(_One, _Integer) \
  __CP_LIBRARY_BOTH explicit _One(_Integer __a) : _One(float(__a)) {} \
  __CP_FP8_TO_INTEGER(_Integer)
#define __CP_FP8_FROM_PAIRS(_Four, _Two, _Pair) \
  __CP_LIBRARY_BOTH explicit _Four(_Pair __low, _Pair __high) : __x(_Two(__low).__x | unsigned(_Two(__high).__x) << 16) {}

#define __CP_FP8_TYPES(_One, _Two, _Four, _Format) \
  struct _One { \
    __nv_fp8_storage_t __x; \
    _One() = default; \
    __CP_FP8_FROM(_One, __half, __nv_cvt_halfraw_to_fp8, _Format) \
    __CP_FP8_FROM(_One, __nv_bfloat16, __nv_cvt_bfloat16raw_to_fp8, _Format) \
    __CP_FP8_FROM(_One, float, __nv_cvt_float_to_fp8, _Format) \
    __CP_FP8_FROM(_One, double, __nv_cvt_double_to_fp8, _Format) \
    __CP_FP8_TO_INTEGER(char) __CP_FP8_TO_INTEGER(signed char) __CP_FP8_TO_INTEGER(unsigned char) \
    __CP_FP8_INTEGER(_One, short) __CP_FP8_INTEGER(_One, unsigned short) \
    __CP_FP8_INTEGER(_One, int) __CP_FP8_INTEGER(_One, unsigned) \
    __CP_FP8_INTEGER(_One, long) __CP_FP8_INTEGER(_One, unsigned long) \
    __CP_FP8_INTEGER(_One, long long) __CP_FP8_INTEGER(_One, unsigned long long) \
    __CP_LIBRARY_BOTH explicit operator __half() const { return __nv_cvt_fp8_to_halfraw(__x, _Format); } \
    __CP_LIBRARY_BOTH explicit operator float() const { return __half2float(operator __half()); } \
    __CP_LIBRARY_BOTH explicit operator double() const { return float(*this); } \
    __CP_LIBRARY_BOTH explicit operator __nv_bfloat16() const { return __float2bfloat16(float(*this)); } \
    __CP_LIBRARY_BOTH explicit operator bool() const { return (__x & 0x7f) != 0; } \
  }; \
  struct _Two { \
    __nv_fp8x2_storage_t __x; \
    _Two() = default; \
    __CP_FP8_FROM(_Two, __half2, __nv_cvt_halfraw2_to_fp8x2, _Format) \
    __CP_FP8_FROM(_Two, __nv_bfloat162, __nv_cvt_bfloat16raw2_to_fp8x2, _Format) \
    __CP_FP8_FROM(_Two, float2, __nv_cvt_float2_to_fp8x2, _Format) \
    __CP_FP8_FROM(_Two, double2, __nv_cvt_double2_to_fp8x2, _Format) \
    __CP_LIBRARY_BOTH explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, _Format); } \
    __CP_LIBRARY_BOTH explicit operator float2() const { return __half22float2(operator __half2()); } \
  }; \
  struct _Four { \
    __nv_fp8x4_storage_t __x; \
    _Four() = default; \
    __CP_FP8_FROM_PAIRS(_Four, _Two, __half2) __CP_FP8_FROM_PAIRS(_Four, _Two, __nv_bfloat162) \
    __CP_FP8_FROM_PAIRS(_Four, _Two, float2) __CP_FP8_FROM_PAIRS(_Four, _Two, double2) \
    __CP_LIBRARY_BOTH explicit _Four(float4 __a) : _Four(make_float2(__a.x, __a.y), make_float2(__a.z, __a.w)) {} \
    __CP_LIBRARY_BOTH explicit _Four(double4 __a) : _Four(make_double2(__a.x, __a.y), make_double2(__a.z, __a.w)) {} \
    __CP_LIBRARY_BOTH explicit operator float4() const { \
      const float2 __low = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x, _Format)); \
      const float2 __high = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x >> 16, _Format)); \
      return make_float4(__low.x, __low.y, __high.x, __high.y); \
    } \
  }
// clang-format on
__CP_FP8_TYPES(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3);
__CP_FP8_TYPES(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2);
#undef __CP_FP8_FROM
#undef __CP_FP8_TO_INTEGER
#undef __CP_FP8_INTEGER
#undef __CP_FP8_FROM_PAIRS
#undef __CP_FP8_TYPES
#endif
#endif
