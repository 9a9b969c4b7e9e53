// __half, the IEEE format with 5 bits of exponent and 10 of fraction, and the pair __half2.
#ifndef __CUDA_FP16_H__  // Programs test this name.
#define __CUDA_FP16_H__
#pragma GCC system_header

#define __CUDA_FP16_TYPES_EXIST__

#define __CP_ONE __half
#define __CP_TWO __half2
#define __CP_ONE_RAW __half_raw
#define __CP_TWO_RAW __half2_raw
#define __CP_OTHER __nv_bfloat16
#define __CP_NAME(_Before, _After) _Before##half##_After
#define __CP_FORMAT __binary16
#define __CP_EXPONENT 5
#define __CP_PTX "f16"
#if defined(__CUDA_NO_HALF_CONVERSIONS__) || defined(__HIP_NO_HALF_CONVERSIONS__)
#define __CP_NO_CONVERSIONS
#endif
#if defined(__CUDA_NO_HALF_OPERATORS__) || defined(__HIP_NO_HALF_OPERATORS__)
#define __CP_NO_OPERATORS
#endif
#if defined(__CUDA_NO_HALF2_OPERATORS__) || defined(__HIP_NO_HALF_OPERATORS__)
#define __CP_NO_PAIR_OPERATORS
#endif
#include "cp_library/float16/define.h"

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#ifdef __cplusplus
__CP_LIBRARY_BOTH __half2 __half2half2(__half __a) { return {__a, __a}; }

#ifndef CUDA_NO_HALF
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#endif
#endif
#endif
