// Arithmetic, comparisons and operators of a 16-bit type and its pair. See `define.h` for the macros.

// Each line defines the function for one number and the one for a pair, from the operation on bits.
#define __CP_OF_1(_Name, _Name2, _Operation)                     \
  __CP_LIBRARY_BOTH __CP_ONE _Name(__CP_ONE __a) {               \
    return __CP_AS_ONE(__CP_DO::_Operation(__CP_BITS(__a)));     \
  }                                                              \
  __CP_LIBRARY_BOTH __CP_TWO _Name2(__CP_TWO __a) {              \
    return __CP_AS_TWO(__CP_DO::_Operation##2(__CP_BITS2(__a))); \
  }
#define __CP_OF_2(_Name, _Name2, _Operation)                                      \
  __CP_LIBRARY_BOTH __CP_ONE _Name(__CP_ONE __a, __CP_ONE __b) {                  \
    return __CP_AS_ONE(__CP_DO::_Operation(__CP_BITS(__a), __CP_BITS(__b)));      \
  }                                                                               \
  __CP_LIBRARY_BOTH __CP_TWO _Name2(__CP_TWO __a, __CP_TWO __b) {                 \
    return __CP_AS_TWO(__CP_DO::_Operation##2(__CP_BITS2(__a), __CP_BITS2(__b))); \
  }
#define __CP_OF_3(_Name, _Name2, _Operation)                                                       \
  __CP_LIBRARY_BOTH __CP_ONE _Name(__CP_ONE __a, __CP_ONE __b, __CP_ONE __c) {                     \
    return __CP_AS_ONE(__CP_DO::_Operation(__CP_BITS(__a), __CP_BITS(__b), __CP_BITS(__c)));       \
  }                                                                                                \
  __CP_LIBRARY_BOTH __CP_TWO _Name2(__CP_TWO __a, __CP_TWO __b, __CP_TWO __c) {                    \
    return __CP_AS_TWO(__CP_DO::_Operation##2(__CP_BITS2(__a), __CP_BITS2(__b), __CP_BITS2(__c))); \
  }
__CP_OF_1(__hneg, __hneg2, __neg)
__CP_OF_1(__habs, __habs2, __abs)
__CP_OF_2(__hadd, __hadd2, __add)
__CP_OF_2(__hsub, __hsub2, __sub)
__CP_OF_2(__hmul, __hmul2, __mul)
__CP_OF_2(__hdiv, __h2div, __div)
__CP_OF_2(__hadd_rn, __hadd2_rn, __add_rn)
__CP_OF_2(__hsub_rn, __hsub2_rn, __sub_rn)
__CP_OF_2(__hmul_rn, __hmul2_rn, __mul_rn)
__CP_OF_2(__hadd_sat, __hadd2_sat, __add_sat)
__CP_OF_2(__hsub_sat, __hsub2_sat, __sub_sat)
__CP_OF_2(__hmul_sat, __hmul2_sat, __mul_sat)
__CP_OF_2(__hmax, __hmax2, __larger)
__CP_OF_2(__hmin, __hmin2, __smaller)
__CP_OF_2(__hmax_nan, __hmax2_nan, __larger_nan)
__CP_OF_2(__hmin_nan, __hmin2_nan, __smaller_nan)
__CP_OF_3(__hfma, __hfma2, __fma)
__CP_OF_3(__hfma_sat, __hfma2_sat, __fma_sat)
__CP_OF_3(__hfma_relu, __hfma2_relu, __fma_relu)
#undef __CP_OF_1
#undef __CP_OF_2
#undef __CP_OF_3

// a * b + c, where each pair is a complex number.
__CP_LIBRARY_BOTH __CP_TWO __hcmadd(__CP_TWO __a, __CP_TWO __b, __CP_TWO __c) {
  return {__hfma(__hneg(__a.y), __b.y, __hfma(__a.x, __b.x, __c.x)),
          __hfma(__a.y, __b.x, __hfma(__a.x, __b.y, __c.y))};
}

// Comparisons. For pairs, __heq2 gives 1 or 0 in each half, __heq2_mask a mask, and __hbeq2 whether both
// hold.

#define __CP_LIBRARY_COMPARE(_Name, _Outcomes)                                     \
  __CP_LIBRARY_BOTH bool __h##_Name(__CP_ONE __a, __CP_ONE __b) {                  \
    return __CP_DO::__compare<_Outcomes>(__CP_BITS(__a), __CP_BITS(__b));          \
  }                                                                                \
  __CP_LIBRARY_BOTH unsigned __h##_Name##2_mask(__CP_TWO __a, __CP_TWO __b) {      \
    return __CP_DO::__compare2<_Outcomes>(__CP_BITS2(__a), __CP_BITS2(__b));       \
  }                                                                                \
  __CP_LIBRARY_BOTH __CP_TWO __h##_Name##2(__CP_TWO __a, __CP_TWO __b) {           \
    return __CP_AS_TWO(__h##_Name##2_mask(__a, __b) & __CP_DO::__unit * 0x10001u); \
  }                                                                                \
  __CP_LIBRARY_BOTH bool __hb##_Name##2(__CP_TWO __a, __CP_TWO __b) {              \
    return __h##_Name##2_mask(__a, __b) == ~0u;                                    \
  }
__CP_COMPARISONS(__CP_LIBRARY_COMPARE)
#undef __CP_LIBRARY_COMPARE

__CP_LIBRARY_BOTH bool __hisnan(__CP_ONE __a) { return __CP_DO::__is_nan(__CP_BITS(__a)); }
__CP_LIBRARY_BOTH __CP_TWO __hisnan2(__CP_TWO __a) { return __hneu2(__a, __a); }
__CP_LIBRARY_BOTH int __hisinf(__CP_ONE __a) {
  return (__CP_BITS(__a) == __CP_DO::__infinity) -
         (__CP_BITS(__a) == (__CP_DO::__infinity | __CP_DO::__sign));
}

// Operators

#define __CP_OPERATOR(_Result, _Type, _Operator, _Function)                          \
  __CP_LIBRARY_BOTH _Result operator _Operator(const _Type& __a, const _Type& __b) { \
    return _Function(__a, __b);                                                      \
  }
#define __CP_LIBRARY_ARITHMETIC(_Type, _Operator, _Function)                       \
  __CP_OPERATOR(_Type, _Type, _Operator, _Function)                                \
  __CP_LIBRARY_BOTH _Type& operator _Operator##=(_Type & __a, const _Type & __b) { \
    return __a = _Function(__a, __b);                                              \
  }
#define __CP_STEP(_Type, _Operator, _Function, _Unit)                                              \
  __CP_LIBRARY_BOTH _Type& operator _Operator(_Type & __a) { return __a = _Function(__a, _Unit); } \
  __CP_LIBRARY_BOTH _Type operator _Operator(_Type& __a, int) {                                    \
    const _Type __old = __a;                                                                       \
    _Operator __a;                                                                                 \
    return __old;                                                                                  \
  }
// `_2` and `_Both` turn a function's name into that of the pair's.
#define __CP_OPERATORS(_Type, _2, _Both, _Unit)                       \
  __CP_LIBRARY_ARITHMETIC(_Type, +, __hadd##_2)                       \
  __CP_LIBRARY_ARITHMETIC(_Type, -, __hsub##_2)                       \
  __CP_LIBRARY_ARITHMETIC(_Type, *, __hmul##_2)                       \
  __CP_LIBRARY_ARITHMETIC(_Type, /, __h##_2##div)                     \
  __CP_STEP(_Type, ++, __hadd##_2, _Unit)                             \
  __CP_STEP(_Type, --, __hsub##_2, _Unit)                             \
  __CP_OPERATOR(bool, _Type, ==, __h##_Both##eq##_2)                  \
  __CP_OPERATOR(bool, _Type, !=, __h##_Both##neu##_2)                 \
  __CP_OPERATOR(bool, _Type, <, __h##_Both##lt##_2)                   \
  __CP_OPERATOR(bool, _Type, >, __h##_Both##gt##_2)                   \
  __CP_OPERATOR(bool, _Type, <=, __h##_Both##le##_2)                  \
  __CP_OPERATOR(bool, _Type, >=, __h##_Both##ge##_2)                  \
  __CP_LIBRARY_BOTH _Type operator+(const _Type& __a) { return __a; } \
  __CP_LIBRARY_BOTH _Type operator-(const _Type& __a) { return __hneg##_2(__a); }
#ifndef __CP_NO_OPERATORS
__CP_OPERATORS(__CP_ONE, , , __CP_AS_ONE(__CP_DO::__unit))
#endif
#ifndef __CP_NO_PAIR_OPERATORS
__CP_OPERATORS(__CP_TWO, 2, b, __CP_AS_TWO(__CP_DO::__unit * 0x10001u))
#endif
#undef __CP_OPERATOR
#undef __CP_LIBRARY_ARITHMETIC
#undef __CP_STEP
#undef __CP_OPERATORS
