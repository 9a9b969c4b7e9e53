// Conversions to and from floating-point formats narrower than float. They use only integers and float, with
// no branches, so they need no run-time library and they vectorise.
#pragma once
#pragma GCC system_header

#include "common.h"

namespace __cp_library {

enum __rounding { __rn, __rz, __rd, __ru };  // To nearest, towards zero, down and up.

template <class _Wide>
__CP_LIBRARY_BOTH bool __is_negative(_Wide __value) {
  return __bits_as<typename __choose<sizeof(_Wide) == 4, int, long long>::__type>(__value) < 0;
}

// The bits of |value| in a format with `_Exponent` and `_Fraction` bits. A value that is too large for the
// format, an infinity and a NaN give a number beyond its finite ones, which the caller must clamp.
template <int _Exponent, int _Fraction, __rounding _Mode, class _Wide>
__CP_LIBRARY_BOTH unsigned __round_magnitude(_Wide __value) {
  typedef typename __choose<sizeof(_Wide) == 4, unsigned, unsigned long long>::__type _Word;
  const int __width = 8 * sizeof(_Wide), __fraction = __width == 32 ? 23 : 52;
  const int __rebias = (__width == 32 ? 127 : 1023) - ((1 << (_Exponent - 1)) - 1);
  const _Word __bits = __bits_as<_Word>(__value), __hidden = _Word(1) << __fraction;

  const int __field = int(__bits << 1 >> (__fraction + 1));
  const _Word __significand = (__bits & (__hidden - 1)) | (__field ? __hidden : 0);
  const int __exponent = (__field ? __field : 1) - __rebias;
  // A denormal result keeps fewer bits.
  const int __excess = __fraction - _Fraction + (__exponent < 1 ? 1 - __exponent : 0);
  const int __shift = __excess < __width - 1 ? __excess : __width - 1;

  const _Word __dropped = (_Word(1) << __shift) - 1;
  const bool __away = _Mode == (__is_negative(__value) ? __rd : __ru);
  const _Word __carry = _Mode == __rn ? __dropped / 2 + (__significand >> __shift & 1)
                        : __away      ? __dropped
                                      : 0;
  return (unsigned(__exponent < 1 ? 0 : __exponent - 1) << _Fraction) +
         unsigned((__significand + __carry) >> __shift);
}

// The value of a finite magnitude's bits, in a format whose exponent has fewer bits than float's.
template <int _Exponent, int _Fraction>
__CP_LIBRARY_BOTH float __widen_magnitude(unsigned __bits) {
  const unsigned __rebias = 128 - (1 << (_Exponent - 1));
  const float __least = __bits_as<float>((__rebias + 1 - _Fraction) << 23);
  const float __denormal = float(int(__bits)) * __least;
  const float __normal = __bits_as<float>((__bits << (23 - _Fraction)) + (__rebias << 23));
  return __bits >> _Fraction ? __normal : __denormal;
}

// A float that rounds to any narrower format as the integer does: its last bit is set if it is inexact.
template <class _Integer>
__CP_LIBRARY_BOTH float __integer_as_odd_float(_Integer __value) {
  if (sizeof __value <= 2) return float(__value);
  const bool __negative = __value < _Integer(0);
  const unsigned long long __size = __negative ? 0ull - __value : __value;
  const unsigned long long __low = (1ull << (40 - __builtin_clzll(__size | 0xffffff))) - 1;
  const float __result = float((__size | ((__size & __low) + __low)) & ~__low);
  return __negative ? -__result : __result;
}

template <__rounding _Mode>
__CP_LIBRARY_BOTH float __round_to_whole(float __value) {
  return _Mode == __rn   ? __builtin_rintf(__value)
         : _Mode == __rz ? __builtin_truncf(__value)
         : _Mode == __rd ? __builtin_floorf(__value)
                         : __builtin_ceilf(__value);
}

// Saturates as an NVIDIA GPU does. A NaN gives 0, or in 64 bits the top bit alone.
template <class _Integer, __rounding _Mode>
__CP_LIBRARY_BOTH _Integer __float_to_integer(float __value) {
  const int __digits = 8 * sizeof(_Integer) - (_Integer(-1) < 0);
  const _Integer __most = _Integer(~0ull >> (64 - __digits)), __least = _Integer(~__most);
  const float __limit = __bits_as<float>((127 + __digits) << 23);
  const float __whole = _Mode == __rz ? __value : __round_to_whole<_Mode>(__value);
  if (__whole >= __limit) return __most;
  if (__whole <= float(__least)) return __least;
  if (__whole != __whole) return _Integer(sizeof(_Integer) == 8 ? 1ull << 63 : 0);
  return _Integer(__whole);
}

}  // namespace __cp_library
