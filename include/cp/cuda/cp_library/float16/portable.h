// The operations of half and bfloat16 on any processor. Each computes in float, which is wide enough for the
// second rounding to change nothing. `nvidia.h` replaces those for which a GPU has instructions.
#pragma once
#pragma GCC system_header

#include "../rounding.h"

// Each comparison's name, and the outcomes that make it true: 1 less, 2 equal, 4 greater and 8 unordered.
// clang-format off
#define __CP_COMPARISONS(_X) \
  _X(eq, 2) _X(ne, 5) _X(le, 3) _X(ge, 6) _X(lt, 1) _X(gt, 4) \
  _X(equ, 10) _X(neu, 13) _X(leu, 11) _X(geu, 14) _X(ltu, 9) _X(gtu, 12)
// clang-format on

namespace __cp_library {

typedef unsigned short __one;  // The bits of one number.
typedef unsigned __two;        // The bits of a pair; `x` is in the low half.

__CP_LIBRARY_BOTH __two __pair(__one __low, __one __high) { return __low | __two(__high) << 16; }

// `_Self` derives from this class, and calls go through it so that they reach its replacements.
template <class _Self, int _Exponent>
struct __portable_float16 {
  enum : __one {
    __fraction = 15 - _Exponent,
    __sign = 0x8000,
    __nan = 0x7fff,
    __infinity = ((1 << _Exponent) - 1) << __fraction,
    __unit = ((1 << (_Exponent - 1)) - 1) << __fraction,
  };

  static __CP_LIBRARY_BOTH bool __is_nan(__one __a) { return (__a & ~__sign) > __infinity; }

  // Conversions

  static __CP_LIBRARY_BOTH float __widen(__one __a) {
    if (_Exponent == 8) return __bits_as<float>(unsigned(__a) << 16);
#ifdef __CP_AMD__
    return __is_nan(__a) ? __bits_as<float>(0x7fffffff) : float(__bits_as<_Float16>(__a));
#else
    const unsigned __size = __a & ~__sign;
    const unsigned __finite = __bits_as<unsigned>(__widen_magnitude<5, 10>(__size));
    const unsigned __bits = (__size == __infinity ? 0x7f800000 : __finite) | unsigned(__a & __sign) << 16;
    return __bits_as<float>(__size > __infinity ? 0x7fffffff : __bits);
#endif
  }

  template <__rounding _Mode, class _Wide>
  static __CP_LIBRARY_BOTH __one __round(_Wide __value) {
    const bool __negative = __is_negative(__value);
    const bool __may_overflow =
        _Mode == __rn || _Mode == (__negative ? __rd : __ru) || __builtin_isinf(__value);
    const unsigned __most = __infinity - !__may_overflow;
    const unsigned __size = __round_magnitude<_Exponent, __fraction, _Mode>(__value);
    return __value != __value ? __nan : (__size < __most ? __size : __most) | __negative << 15;
  }

  // The same as `__round<__rn>`, in fewer steps: all arithmetic ends here.
  static __CP_LIBRARY_BOTH __one __narrow(float __value) {
    const unsigned __bits = __bits_as<unsigned>(__value), __size = __bits & 0x7fffffff;
    unsigned __result;
    if (_Exponent == 8) {
      __result = (__bits + 0x7fff + (__bits >> 16 & 1)) >> 16;
    } else {
#ifdef __CP_AMD__
      __result = __bits_as<__one>(_Float16(__value));
#else
      // A half's least denormal is the last place of the float 0.5, so that addition does the rounding.
      const int __denormal = __bits_as<unsigned>(__bits_as<float>(__size) + 0.5f) - 0x3f000000;
      const int __normal = (__size - (112 << 23) + 0xfff + (__size >> 13 & 1)) >> 13;
      __result = int(__size) < 113 << 23 ? __denormal : __normal < __infinity ? __normal : __infinity;
      __result |= __bits >> 16 & __sign;
#endif
    }
    return int(__size) > 0x7f800000 ? unsigned(__nan) : __result;
  }

  static __CP_LIBRARY_BOTH __two __narrow2(float __low, float __high) {
    return __pair(_Self::__narrow(__low), _Self::__narrow(__high));
  }

  template <__rounding _Mode, class _Integer>
  static __CP_LIBRARY_BOTH __one __from_integer(_Integer __value) {
    // An integer that a float cannot hold exactly is beyond a half's range.
    const float __wide = _Exponent == 5 ? float(__value) : __integer_as_odd_float(__value);
    return _Mode == __rn ? _Self::__narrow(__wide) : _Self::template __round<_Mode>(__wide);
  }

  template <class _Integer, __rounding _Mode>
  static __CP_LIBRARY_BOTH _Integer __to_integer(__one __a) {
    return __float_to_integer<_Integer, _Mode>(_Self::__widen(__a));
  }

  // Arithmetic. On a GPU only the `_rn` forms are sure not to be fused.

#define __CP_IN_FLOAT(_Name, _Operator)                                        \
  static __CP_LIBRARY_BOTH __one _Name(__one __a, __one __b) {                 \
    return _Self::__narrow(_Self::__widen(__a) _Operator _Self::__widen(__b)); \
  }
  __CP_IN_FLOAT(__add, +)
  __CP_IN_FLOAT(__sub, -)
  __CP_IN_FLOAT(__mul, *)
  __CP_IN_FLOAT(__add_rn, +)
  __CP_IN_FLOAT(__sub_rn, -)
  __CP_IN_FLOAT(__mul_rn, *)
  __CP_IN_FLOAT(__div, /)
#undef __CP_IN_FLOAT

  // The product is exact in float. The sum is made odd if it is inexact, so that it is rounded only once in
  // effect.
  static __CP_LIBRARY_BOTH __one __fma(__one __a, __one __b, __one __c) {
    const float __x = _Self::__widen(__a), __y = _Self::__widen(__b);
    // A bfloat16 product may be out of float's range at either end.
    const bool __huge = _Exponent == 8 && __builtin_isinf(__x * __y);
    const bool __only_product = _Exponent == 8 && !(__c & ~__sign) && __x != 0 && __y != 0;
    if (__huge && (__c & ~__sign) == __infinity && __builtin_isfinite(__x) && __builtin_isfinite(__y))
      return __c;
    const float __scale = __huge ? 0.25f : 1.0f;
    const float __product = __x * __scale * __y, __addend = _Self::__widen(__c) * __scale;

    const float __sum = __only_product ? __product : __product + __addend, __part = __sum - __product;
    const float __error = (__product - (__sum - __part)) + (__addend - __part);
    unsigned __bits = __bits_as<unsigned>(__sum);
    if (__error < 0 || __error > 0) __bits = (__bits - ((__bits ^ __bits_as<unsigned>(__error)) >> 31)) | 1;
    return _Self::__narrow(__bits_as<float>(__bits) * (__huge ? 4.0f : 1.0f));
  }

  static __CP_LIBRARY_BOTH __one __neg(__one __a) { return __is_nan(__a) ? __nan : __a ^ __sign; }
  static __CP_LIBRARY_BOTH __one __abs(__one __a) { return __is_nan(__a) ? __nan : __a & ~__sign; }

  // Orders numbers as integers, with -0 below +0.
  static __CP_LIBRARY_BOTH int __order(__one __a) { return __a & __sign ? -1 - (__a & ~__sign) : __a; }
  static __CP_LIBRARY_BOTH __one __pick(bool __first, __one __a, __one __b) {
    return __is_nan(__a) ? (__is_nan(__b) ? __one(__nan) : __b) : __first || __is_nan(__b) ? __a : __b;
  }
  static __CP_LIBRARY_BOTH __one __larger(__one __a, __one __b) {
    return __pick(__order(__a) > __order(__b), __a, __b);
  }
  static __CP_LIBRARY_BOTH __one __smaller(__one __a, __one __b) {
    return __pick(__order(__a) < __order(__b), __a, __b);
  }
  static __CP_LIBRARY_BOTH __one __larger_nan(__one __a, __one __b) {
    return __is_nan(__a) || __is_nan(__b) ? __one(__nan) : __larger(__a, __b);
  }
  static __CP_LIBRARY_BOTH __one __smaller_nan(__one __a, __one __b) {
    return __is_nan(__a) || __is_nan(__b) ? __one(__nan) : __smaller(__a, __b);
  }

  // Clamps to [0, 1]. A NaN gives 0.
  static __CP_LIBRARY_BOTH __one __sat(__one __a) {
    return _Self::__smaller(_Self::__larger(__a, 0), __unit);
  }
  static __CP_LIBRARY_BOTH __one __add_sat(__one __a, __one __b) { return __sat(_Self::__add(__a, __b)); }
  static __CP_LIBRARY_BOTH __one __sub_sat(__one __a, __one __b) { return __sat(_Self::__sub(__a, __b)); }
  static __CP_LIBRARY_BOTH __one __mul_sat(__one __a, __one __b) { return __sat(_Self::__mul(__a, __b)); }
  static __CP_LIBRARY_BOTH __one __fma_sat(__one __a, __one __b, __one __c) {
    return __sat(_Self::__fma(__a, __b, __c));
  }
  static __CP_LIBRARY_BOTH __one __fma_relu(__one __a, __one __b, __one __c) {
    return _Self::__larger_nan(_Self::__fma(__a, __b, __c), 0);
  }

  // `_Outcomes` is a number from __CP_COMPARISONS. A pair gives a mask of 16 bits for each half.
  template <int _Outcomes>
  static __CP_LIBRARY_BOTH bool __compare(__one __a, __one __b) {
    const int __x = __a & __sign ? __sign - __a : __a, __y = __b & __sign ? __sign - __b : __b;
    if (__is_nan(__a) || __is_nan(__b)) return _Outcomes & 8;
    return (_Outcomes & 1 && __x < __y) || (_Outcomes & 2 && __x == __y) || (_Outcomes & 4 && __x > __y);
  }
  template <int _Outcomes>
  static __CP_LIBRARY_BOTH __two __compare2(__two __a, __two __b) {
    return __pair(-_Self::template __compare<_Outcomes>(__a, __b),
                  -_Self::template __compare<_Outcomes>(__a >> 16, __b >> 16));
  }

  // Pairs

#define __CP_EACH_OF_1(_Name)                                  \
  static __CP_LIBRARY_BOTH __two _Name##2(__two __a) {         \
    return __pair(_Self::_Name(__a), _Self::_Name(__a >> 16)); \
  }
#define __CP_EACH_OF_2(_Name)                                                  \
  static __CP_LIBRARY_BOTH __two _Name##2(__two __a, __two __b) {              \
    return __pair(_Self::_Name(__a, __b), _Self::_Name(__a >> 16, __b >> 16)); \
  }
#define __CP_EACH_OF_3(_Name)                                                                  \
  static __CP_LIBRARY_BOTH __two _Name##2(__two __a, __two __b, __two __c) {                   \
    return __pair(_Self::_Name(__a, __b, __c), _Self::_Name(__a >> 16, __b >> 16, __c >> 16)); \
  }
  // clang-format off
  __CP_EACH_OF_1(__neg) __CP_EACH_OF_1(__abs)
  __CP_EACH_OF_2(__add) __CP_EACH_OF_2(__add_rn) __CP_EACH_OF_2(__add_sat)
  __CP_EACH_OF_2(__sub) __CP_EACH_OF_2(__sub_rn) __CP_EACH_OF_2(__sub_sat)
  __CP_EACH_OF_2(__mul) __CP_EACH_OF_2(__mul_rn) __CP_EACH_OF_2(__mul_sat)
  __CP_EACH_OF_2(__larger) __CP_EACH_OF_2(__larger_nan) __CP_EACH_OF_2(__smaller) __CP_EACH_OF_2(__smaller_nan)
  __CP_EACH_OF_2(__div)
  __CP_EACH_OF_3(__fma) __CP_EACH_OF_3(__fma_sat) __CP_EACH_OF_3(__fma_relu)
  // clang-format on
#undef __CP_EACH_OF_1
#undef __CP_EACH_OF_2
#undef __CP_EACH_OF_3
};

}  // namespace __cp_library
