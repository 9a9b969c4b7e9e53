// hip_bfloat16, HIP's older type. It turns into a float implicitly, but is made from one only by name or
// assignment.
#pragma once
#pragma GCC system_header

#include <cuda_bf16.h>

#ifndef __cplusplus
typedef struct {
  unsigned short data;
} hip_bfloat16;
#else
struct hip_bfloat16 {
  unsigned short data;

  enum truncate_t { truncate };

  hip_bfloat16() = default;
  __CP_LIBRARY_BOTH explicit hip_bfloat16(float __a) : data(__bfloat16_as_ushort(__float2bfloat16_rn(__a))) {}
  __CP_LIBRARY_BOTH explicit hip_bfloat16(float __a, truncate_t)
      : data(__bfloat16_as_ushort(__float2bfloat16_rz(__a))) {}
  __CP_LIBRARY_BOTH hip_bfloat16& operator=(const float& __a) { return *this = hip_bfloat16(__a); }
  __CP_LIBRARY_BOTH operator float() const { return __bfloat162float(__ushort_as_bfloat16(data)); }

  static __CP_LIBRARY_BOTH hip_bfloat16 round_to_bfloat16(float __a) { return hip_bfloat16(__a); }
  static __CP_LIBRARY_BOTH hip_bfloat16 round_to_bfloat16(float __a, truncate_t) {
    return hip_bfloat16(__a, truncate);
  }
};

// Comparisons are those of float.
#define __CP_OPERATOR(_Operator)                                                                \
  __CP_LIBRARY_BOTH hip_bfloat16 operator _Operator(hip_bfloat16 __a, hip_bfloat16 __b) {       \
    return hip_bfloat16(float(__a) _Operator float(__b));                                       \
  }                                                                                             \
  __CP_LIBRARY_BOTH hip_bfloat16& operator _Operator##=(hip_bfloat16 & __a, hip_bfloat16 __b) { \
    return __a = __a _Operator __b;                                                             \
  }
#define __CP_STEP(_Operator, _Step)                                           \
  __CP_LIBRARY_BOTH hip_bfloat16& operator _Operator(hip_bfloat16 & __a) {    \
    return __a = float(__a) + _Step;                                          \
  }                                                                           \
  __CP_LIBRARY_BOTH hip_bfloat16 operator _Operator(hip_bfloat16& __a, int) { \
    const hip_bfloat16 __old = __a;                                           \
    _Operator __a;                                                            \
    return __old;                                                             \
  }
__CP_OPERATOR(+)
__CP_OPERATOR(-)
__CP_OPERATOR(*)
__CP_OPERATOR(/)
__CP_STEP(++, 1)
__CP_STEP(--, -1)
#undef __CP_OPERATOR
#undef __CP_STEP
__CP_LIBRARY_BOTH hip_bfloat16 operator+(hip_bfloat16 __a) { return __a; }
__CP_LIBRARY_BOTH hip_bfloat16 operator-(hip_bfloat16 __a) { return hip_bfloat16(-float(__a)); }

namespace std {
__CP_LIBRARY_BOTH bool isinf(hip_bfloat16 __a) { return __builtin_isinf(float(__a)); }
__CP_LIBRARY_BOTH bool isnan(hip_bfloat16 __a) { return __builtin_isnan(float(__a)); }
}  // namespace std
#endif
