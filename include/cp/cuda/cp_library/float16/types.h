// A 16-bit type and its pair. They have the conversions that CUDA's have and no others, so that an expression
// picks the same overload as with nvcc. See `define.h` for the macros.

struct __CP_OTHER;

struct __attribute__((__aligned__(2))) __CP_ONE {
  __CP_ONE() = default;

  __CP_LIBRARY_BOTH constexpr __CP_ONE(const __CP_ONE_RAW& __raw) : __x(__raw.x) {}
  __CP_LIBRARY_BOTH __CP_ONE& operator=(const __CP_ONE_RAW& __raw) { return *this = __CP_ONE(__raw); }
  __CP_LIBRARY_BOTH volatile __CP_ONE& operator=(const __CP_ONE_RAW& __raw) volatile {
    __x = __raw.x;
    return *this;
  }
  __CP_LIBRARY_BOTH volatile __CP_ONE& operator=(const volatile __CP_ONE_RAW& __raw) volatile {
    __x = __raw.x;
    return *this;
  }
  __CP_LIBRARY_BOTH operator __CP_ONE_RAW() const { return {__x}; }
  __CP_LIBRARY_BOTH operator __CP_ONE_RAW() const volatile { return {__x}; }

#ifndef __CP_NO_CONVERSIONS
#define __CP_FROM(_Type, ...)                                                       \
  __CP_LIBRARY_BOTH __CP_ONE(_Type __value) : __x(__CP_DO::__VA_ARGS__(__value)) {} \
  __CP_LIBRARY_BOTH __CP_ONE& operator=(_Type __value) { return *this = __CP_ONE(__value); }
#define __CP_TO_INTEGER(_Type) \
  __CP_LIBRARY_BOTH operator _Type() const { return __CP_DO::__to_integer<_Type, __cp_library::__rz>(__x); }
#define __CP_LIBRARY_INTEGER(_Type) \
  __CP_FROM(_Type, __from_integer<__cp_library::__rn>) __CP_TO_INTEGER(_Type)
  __CP_FROM(float, __narrow)
  __CP_FROM(double, __round<__cp_library::__rn>)
  __CP_TO_INTEGER(char)
  __CP_TO_INTEGER(signed char)
  __CP_TO_INTEGER(unsigned char)
  __CP_LIBRARY_INTEGER(short)
  __CP_LIBRARY_INTEGER(unsigned short)
  __CP_LIBRARY_INTEGER(int)
  __CP_LIBRARY_INTEGER(unsigned)
  __CP_LIBRARY_INTEGER(long)
  __CP_LIBRARY_INTEGER(unsigned long)
  __CP_LIBRARY_INTEGER(long long)
  __CP_LIBRARY_INTEGER(unsigned long long)
#undef __CP_FROM
#undef __CP_TO_INTEGER
#undef __CP_LIBRARY_INTEGER
  __CP_LIBRARY_BOTH operator float() const { return __CP_DO::__widen(__x); }
  __CP_LIBRARY_BOTH constexpr operator bool() const { return (__x & 0x7fff) != 0; }
  __CP_LIBRARY_BOTH explicit __CP_ONE(__CP_OTHER __value);  // <cuda_bf16.h> defines it.
#endif

 protected:
  unsigned short __x;
};

struct __attribute__((__aligned__(4))) __CP_TWO {
  __CP_ONE x, y;

  __CP_TWO() = default;
  __CP_LIBRARY_BOTH constexpr __CP_TWO(const __CP_ONE& __low, const __CP_ONE& __high) : x(__low), y(__high) {}
  __CP_LIBRARY_BOTH __CP_TWO(const __CP_TWO_RAW& __raw) { *this = __CP_AS_TWO(__CP_BITS2(__raw)); }
  __CP_LIBRARY_BOTH operator __CP_TWO_RAW() const { return __cp_library::__bits_as<__CP_TWO_RAW>(*this); }
};
