// A 16-bit type's conversions by name, and the functions that make and split pairs. See `define.h` for the
// macros.

// float and double

__CP_LIBRARY_BOTH float __CP_NAME(__, 2float)(__CP_ONE __a) { return __CP_DO::__widen(__CP_BITS(__a)); }
__CP_LIBRARY_BOTH __CP_ONE __CP_NAME(__float2, )(float __a) { return __CP_AS_ONE(__CP_DO::__narrow(__a)); }
__CP_LIBRARY_BOTH __CP_ONE __CP_NAME(__float2, _rn)(float __a) { return __CP_AS_ONE(__CP_DO::__narrow(__a)); }
#define __CP_ROUND(_Name, _Type, _Mode)                             \
  __CP_LIBRARY_BOTH __CP_ONE _Name(_Type __a) {                     \
    return __CP_AS_ONE(__CP_DO::__round<__cp_library::_Mode>(__a)); \
  }
__CP_ROUND(__CP_NAME(__float2, _rz), float, __rz)
__CP_ROUND(__CP_NAME(__float2, _rd), float, __rd)
__CP_ROUND(__CP_NAME(__float2, _ru), float, __ru)
__CP_ROUND(__CP_NAME(__double2, ), double, __rn)
#undef __CP_ROUND

// Integers: __int2half_rn, __half2int_rn and so on

#define __CP_TO_INTEGER(_Type, _To, _Mode)                                       \
  __CP_LIBRARY_BOTH _Type __CP_NAME(__, _To##_Mode)(__CP_ONE __a) {              \
    return __CP_DO::__to_integer<_Type, __cp_library::_##_Mode>(__CP_BITS(__a)); \
  }
#define __CP_IN_MODE(_Type, _From, _To, _Mode)                                \
  __CP_TO_INTEGER(_Type, _To, _Mode)                                          \
  __CP_LIBRARY_BOTH __CP_ONE __CP_NAME(_From, _Mode)(_Type __a) {             \
    return __CP_AS_ONE(__CP_DO::__from_integer<__cp_library::_##_Mode>(__a)); \
  }
#define __CP_LIBRARY_INTEGER(...) \
  __CP_IN_MODE(__VA_ARGS__, _rn)  \
  __CP_IN_MODE(__VA_ARGS__, _rz) __CP_IN_MODE(__VA_ARGS__, _rd) __CP_IN_MODE(__VA_ARGS__, _ru)
__CP_TO_INTEGER(signed char, 2char, _rz)
__CP_TO_INTEGER(unsigned char, 2uchar, _rz)
__CP_LIBRARY_INTEGER(short, __short2, 2short)
__CP_LIBRARY_INTEGER(unsigned short, __ushort2, 2ushort)
__CP_LIBRARY_INTEGER(int, __int2, 2int)
__CP_LIBRARY_INTEGER(unsigned, __uint2, 2uint)
__CP_LIBRARY_INTEGER(long long, __ll2, 2ll)
__CP_LIBRARY_INTEGER(unsigned long long, __ull2, 2ull)
#undef __CP_TO_INTEGER
#undef __CP_IN_MODE
#undef __CP_LIBRARY_INTEGER

// Bits

__CP_LIBRARY_BOTH short __CP_NAME(__, _as_short)(__CP_ONE __a) { return short(__CP_BITS(__a)); }
__CP_LIBRARY_BOTH unsigned short __CP_NAME(__, _as_ushort)(__CP_ONE __a) { return __CP_BITS(__a); }
__CP_LIBRARY_BOTH __CP_ONE __CP_NAME(__short_as_, )(short __a) { return __CP_AS_ONE(__a); }
__CP_LIBRARY_BOTH __CP_ONE __CP_NAME(__ushort_as_, )(unsigned short __a) { return __CP_AS_ONE(__a); }

// Pairs

__CP_LIBRARY_BOTH __CP_TWO __CP_NAME(make_, 2)(__CP_ONE __a, __CP_ONE __b) { return {__a, __b}; }
__CP_LIBRARY_BOTH __CP_TWO __CP_NAME(__halves2, 2)(__CP_ONE __a, __CP_ONE __b) { return {__a, __b}; }
__CP_LIBRARY_BOTH __CP_ONE __CP_NAME(__low2, )(__CP_TWO __a) { return __a.x; }
__CP_LIBRARY_BOTH __CP_ONE __CP_NAME(__high2, )(__CP_TWO __a) { return __a.y; }
__CP_LIBRARY_BOTH __CP_TWO __CP_NAME(__low2, 2)(__CP_TWO __a) { return {__a.x, __a.x}; }
__CP_LIBRARY_BOTH __CP_TWO __CP_NAME(__high2, 2)(__CP_TWO __a) { return {__a.y, __a.y}; }
__CP_LIBRARY_BOTH __CP_TWO __CP_NAME(__lows2, 2)(__CP_TWO __a, __CP_TWO __b) { return {__a.x, __b.x}; }
__CP_LIBRARY_BOTH __CP_TWO __CP_NAME(__highs2, 2)(__CP_TWO __a, __CP_TWO __b) { return {__a.y, __b.y}; }
__CP_LIBRARY_BOTH __CP_TWO __lowhigh2highlow(__CP_TWO __a) { return {__a.y, __a.x}; }

__CP_LIBRARY_BOTH float __low2float(__CP_TWO __a) { return __CP_DO::__widen(__CP_BITS(__a.x)); }
__CP_LIBRARY_BOTH float __high2float(__CP_TWO __a) { return __CP_DO::__widen(__CP_BITS(__a.y)); }
__CP_LIBRARY_BOTH float2 __CP_NAME(__, 22float2)(__CP_TWO __a) {
  float2 __r;
  __r.x = __low2float(__a);
  __r.y = __high2float(__a);
  return __r;
}
__CP_LIBRARY_BOTH __CP_TWO __CP_NAME(__floats2, 2_rn)(float __a, float __b) {
  return __CP_AS_TWO(__CP_DO::__narrow2(__a, __b));
}
__CP_LIBRARY_BOTH __CP_TWO __CP_NAME(__float2, 2_rn)(float __a) {
  return __CP_AS_TWO(__CP_DO::__narrow2(__a, __a));
}
__CP_LIBRARY_BOTH __CP_TWO __CP_NAME(__float22, 2_rn)(float2 __a) {
  return __CP_AS_TWO(__CP_DO::__narrow2(__a.x, __a.y));
}
