/* Complex numbers as pairs, for C and C++. <cuComplex.h> and <hip/hip_complex.h> give the prefix of the
 * names. */
#pragma once
#pragma GCC system_header

#include "../vector_types.h"
#include "common.h"

/* `_F` is f for float, and empty for double. Division and the modulus scale their operands, so that squares
 * do not overflow. */
/* clang-format off */
#define __CP_COMPLEX_OF(_Prefix, _Name, _Pair, _Real, _F) \
  typedef _Pair _Name; \
  static __CP_LIBRARY_BOTH _Name make_##_Name(_Real __x, _Real __y) { return make_##_Pair(__x, __y); } \
  static __CP_LIBRARY_BOTH _Real _Prefix##real##_F(_Pair __a) { return __a.x; } \
  static __CP_LIBRARY_BOTH _Real _Prefix##imag##_F(_Pair __a) { return __a.y; } \
  static __CP_LIBRARY_BOTH _Pair _Prefix##onj##_F(_Pair __a) { return make_##_Pair(__a.x, -__a.y); } \
  static __CP_LIBRARY_BOTH _Pair _Prefix##add##_F(_Pair __a, _Pair __b) { \
    return make_##_Pair(__a.x + __b.x, __a.y + __b.y); \
  } \
  static __CP_LIBRARY_BOTH _Pair _Prefix##sub##_F(_Pair __a, _Pair __b) { \
    return make_##_Pair(__a.x - __b.x, __a.y - __b.y); \
  } \
  static __CP_LIBRARY_BOTH _Pair _Prefix##mul##_F(_Pair __a, _Pair __b) { \
    return make_##_Pair(__a.x * __b.x - __a.y * __b.y, __a.x * __b.y + __a.y * __b.x); \
  } \
  static __CP_LIBRARY_BOTH _Pair _Prefix##fma##_F(_Pair __a, _Pair __b, _Pair __c) { \
    return make_##_Pair(__a.x * __b.x + __c.x - __a.y * __b.y, __a.x * __b.y + __c.y + __a.y * __b.x); \
  } \
  static __CP_LIBRARY_BOTH _Pair _Prefix##div##_F(_Pair __a, _Pair __b) { \
    const _Real __scale = 1 / (__builtin_fabs##_F(__b.x) + __builtin_fabs##_F(__b.y)); \
    const _Pair __top = make_##_Pair(__a.x * __scale, __a.y * __scale); \
    const _Pair __bottom = make_##_Pair(__b.x * __scale, __b.y * __scale); \
    const _Pair __product = _Prefix##mul##_F(__top, _Prefix##onj##_F(__bottom)); \
    const _Real __inverse = 1 / (__bottom.x * __bottom.x + __bottom.y * __bottom.y); \
    return make_##_Pair(__product.x * __inverse, __product.y * __inverse); \
  } \
  static __CP_LIBRARY_BOTH _Real _Prefix##abs##_F(_Pair __a) { \
    const _Real __x = __builtin_fabs##_F(__a.x), __y = __builtin_fabs##_F(__a.y); \
    const _Real __large = __x > __y ? __x : __y, __ratio = (__x > __y ? __y : __x) / __large; \
    if (__large == 0 || __builtin_isinf(__large)) return __x + __y; \
    return __large * __builtin_sqrt##_F(1 + __ratio * __ratio); \
  }

#define __CP_COMPLEX(_Prefix, _Name, _FloatComplex, _DoubleComplex) \
  __CP_COMPLEX_OF(_Prefix, _FloatComplex, float2, float, f) \
  __CP_COMPLEX_OF(_Prefix, _DoubleComplex, double2, double, ) \
  typedef float2 _Name; \
  static __CP_LIBRARY_BOTH float2 make_##_Name(float __x, float __y) { return make_float2(__x, __y); } \
  static __CP_LIBRARY_BOTH double2 _Name##FloatToDouble(float2 __a) { return make_double2(__a.x, __a.y); } \
  static __CP_LIBRARY_BOTH float2 _Name##DoubleToFloat(double2 __a) { return make_float2(__a.x, __a.y); }
/* clang-format on */
