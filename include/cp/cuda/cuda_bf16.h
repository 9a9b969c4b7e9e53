// __nv_bfloat16, which is the top 16 bits of a float, and the pair __nv_bfloat162.
#ifndef __CUDA_BF16_H__  // Programs test this name.
#define __CUDA_BF16_H__
#pragma GCC system_header

#include "cuda_fp16.h"

#define __CUDA_BF16_TYPES_EXIST__

#define __CP_ONE __nv_bfloat16
#define __CP_TWO __nv_bfloat162
#define __CP_ONE_RAW __nv_bfloat16_raw
#define __CP_TWO_RAW __nv_bfloat162_raw
#define __CP_OTHER __half
#define __CP_NAME(_Before, _After) _Before##bfloat16##_After
#define __CP_FORMAT __brain16
#define __CP_EXPONENT 8
#define __CP_PTX "bf16"
#if defined(__CUDA_NO_BFLOAT16_CONVERSIONS__) || defined(__HIP_NO_BFLOAT16_CONVERSIONS__)
#define __CP_NO_CONVERSIONS
#endif
#if defined(__CUDA_NO_BFLOAT16_OPERATORS__) || defined(__HIP_NO_BFLOAT16_OPERATORS__)
#define __CP_NO_OPERATORS
#endif
#if defined(__CUDA_NO_BFLOAT162_OPERATORS__) || defined(__HIP_NO_BFLOAT16_OPERATORS__)
#define __CP_NO_PAIR_OPERATORS
#endif
#include "cp_library/float16/define.h"

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#ifdef __cplusplus
__CP_LIBRARY_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 __a) { return {__a, __a}; }

#if !defined(__CUDA_NO_HALF_CONVERSIONS__) && !defined(__HIP_NO_HALF_CONVERSIONS__)
__CP_LIBRARY_BOTH __half::__half(__nv_bfloat16 __value) : __half(__bfloat162float(__value)) {}
#endif
#if !defined(__CUDA_NO_BFLOAT16_CONVERSIONS__) && !defined(__HIP_NO_BFLOAT16_CONVERSIONS__)
__CP_LIBRARY_BOTH __nv_bfloat16::__nv_bfloat16(__half __value) : __nv_bfloat16(__half2float(__value)) {}
#endif

#ifndef CUDA_NO_BFLOAT16
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#endif
#endif
#endif
