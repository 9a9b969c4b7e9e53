// HIP's operators on vector types, which work element by element. CUDA has none. They are templates, so a
// program's own operator for a type wins.
#pragma once
#pragma GCC system_header

#include "../vector_types.h"
#include "common.h"

namespace __cp_library {

// Has members only for the vector types.
template <class _V>
struct __vector {};

#define __CP_VECTOR(_V)                \
  template <>                          \
  struct __vector<_V> {                \
    typedef _V __type;                 \
    typedef decltype(_V::x) __element; \
    typedef bool __truth;              \
  };
#define __CP_OF_EACH_LENGTH(_Name) \
  __CP_VECTOR(_Name##1) __CP_VECTOR(_Name##2) __CP_VECTOR(_Name##3) __CP_VECTOR(_Name##4)
// clang-format off
__CP_OF_EACH_LENGTH(char) __CP_OF_EACH_LENGTH(uchar) __CP_OF_EACH_LENGTH(short) __CP_OF_EACH_LENGTH(ushort)
__CP_OF_EACH_LENGTH(int) __CP_OF_EACH_LENGTH(uint) __CP_OF_EACH_LENGTH(long) __CP_OF_EACH_LENGTH(ulong)
__CP_OF_EACH_LENGTH(longlong) __CP_OF_EACH_LENGTH(ulonglong) __CP_OF_EACH_LENGTH(float) __CP_OF_EACH_LENGTH(double)
// clang-format on
#undef __CP_VECTOR
#undef __CP_OF_EACH_LENGTH

}  // namespace __cp_library

#define __CP_TRAIT(_Name) typename __cp_library::__vector<_V>::_Name
#define __CP_RETURNS(_Result) \
  template <class _V>         \
  __CP_LIBRARY_BOTH _Result
#define __CP_EACH for (unsigned __i = 0; __i < sizeof(_V) / sizeof(_V::x); ++__i)
#define __CP_AT(_Vector) (&_Vector.x)[__i]

// Each of the two operands may be a vector or a number.
#define __CP_LIBRARY_BINARY(_Operator)                                           \
  __CP_RETURNS(__CP_TRAIT(__type)&) operator _Operator##=(_V & __a, _V __b) {    \
    __CP_EACH __CP_AT(__a) _Operator## = __CP_AT(__b);                           \
    return __a;                                                                  \
  }                                                                              \
  __CP_RETURNS(_V&) operator _Operator##=(_V & __a, __CP_TRAIT(__element) __b) { \
    __CP_EACH __CP_AT(__a) _Operator## = __b;                                    \
    return __a;                                                                  \
  }                                                                              \
  __CP_RETURNS(__CP_TRAIT(__type)) operator _Operator(_V __a, _V __b) {          \
    return ::operator _Operator##= <_V>(__a, __b);                               \
  }                                                                              \
  __CP_RETURNS(_V) operator _Operator(_V __a, __CP_TRAIT(__element) __b) {       \
    return ::operator _Operator##= <_V>(__a, __b);                               \
  }                                                                              \
  __CP_RETURNS(_V) operator _Operator(__CP_TRAIT(__element) __a, _V __b) {       \
    __CP_EACH __CP_AT(__b) = __a _Operator __CP_AT(__b);                         \
    return __b;                                                                  \
  }
#define __CP_LIBRARY_UNARY(_Operator)                           \
  __CP_RETURNS(__CP_TRAIT(__type)) operator _Operator(_V __a) { \
    __CP_EACH __CP_AT(__a) = _Operator __CP_AT(__a);            \
    return __a;                                                 \
  }
#define __CP_STEP(_Operator)                                           \
  __CP_RETURNS(__CP_TRAIT(__type)&) operator _Operator(_V & __a) {     \
    __CP_EACH _Operator __CP_AT(__a);                                  \
    return __a;                                                        \
  }                                                                    \
  __CP_RETURNS(__CP_TRAIT(__type)) operator _Operator(_V & __a, int) { \
    const _V __old = __a;                                              \
    _Operator __a;                                                     \
    return __old;                                                      \
  }
// clang-format off
__CP_LIBRARY_BINARY(+) __CP_LIBRARY_BINARY(-) __CP_LIBRARY_BINARY(*) __CP_LIBRARY_BINARY(/) __CP_LIBRARY_BINARY(%)
__CP_LIBRARY_BINARY(&) __CP_LIBRARY_BINARY(|) __CP_LIBRARY_BINARY(^) __CP_LIBRARY_BINARY(<<) __CP_LIBRARY_BINARY(>>)
__CP_LIBRARY_UNARY(+) __CP_LIBRARY_UNARY(-) __CP_LIBRARY_UNARY(~) __CP_STEP(++) __CP_STEP(--)

__CP_RETURNS(__CP_TRAIT(__truth)) operator==(_V __a, _V __b) {
  __CP_EACH if (__CP_AT(__a) != __CP_AT(__b)) return false;
  return true;
}
__CP_RETURNS(__CP_TRAIT(__truth)) operator!=(_V __a, _V __b) { return !(__a == __b); }
// clang-format on

#undef __CP_TRAIT
#undef __CP_RETURNS
#undef __CP_EACH
#undef __CP_AT
#undef __CP_LIBRARY_BINARY
#undef __CP_LIBRARY_UNARY
#undef __CP_STEP
