// What only device code has for a 16-bit type: mathematics, shuffles and atomics. See `define.h` for the
// macros.

// Mathematics. `_Statement` replaces the float `__x` with the function's value.

#define __CP_FUNCTION(_Name, _Name2, _Statement)     \
  __CP_LIBRARY_DEVICE __CP_ONE _Name(__CP_ONE __a) { \
    float __x = __CP_DO::__widen(__CP_BITS(__a));    \
    _Statement;                                      \
    return __CP_AS_ONE(__CP_DO::__narrow(__x));      \
  }                                                  \
  __CP_LIBRARY_DEVICE __CP_TWO _Name2(__CP_TWO __a) { return {_Name(__a.x), _Name(__a.y)}; }

// An NVIDIA GPU's approximate instructions are accurate enough for 16 bits. `_Before` and `_After` are
// factors for the instruction's operand and result. No half is a denormal float.
#if __CP_LIBRARY_SM >= 700
#if __CP_EXPONENT == 5
#define __CP_APPROXIMATE ".approx.ftz.f32 %0, %1;"
#else
#define __CP_APPROXIMATE ".approx.f32 %0, %1;"
#endif
#define __CP_QUICKLY(_Before, _Instruction, _After, _Otherwise)                   \
  __asm__(_Instruction __CP_APPROXIMATE : "=f"(__x) : "f"(__x * float(_Before))); \
  __x *= float(_After)
#else
#define __CP_QUICKLY(_Before, _Instruction, _After, _Otherwise) __x = _Otherwise
#endif
__CP_FUNCTION(hsqrt, h2sqrt, __CP_QUICKLY(1, "sqrt", 1, sqrtf(__x)))
__CP_FUNCTION(hrsqrt, h2rsqrt, __CP_QUICKLY(1, "rsqrt", 1, 1 / sqrtf(__x)))
__CP_FUNCTION(hrcp, h2rcp, __CP_QUICKLY(1, "rcp", 1, 1 / __x))
__CP_FUNCTION(hexp, h2exp, __CP_QUICKLY(1.44269504, "ex2", 1, expf(__x)))
__CP_FUNCTION(hexp2, h2exp2, __CP_QUICKLY(1, "ex2", 1, exp2f(__x)))
__CP_FUNCTION(hexp10, h2exp10, __CP_QUICKLY(3.32192809, "ex2", 1, exp10f(__x)))
__CP_FUNCTION(hlog, h2log, __CP_QUICKLY(1, "lg2", 0.693147181, logf(__x)))
__CP_FUNCTION(hlog2, h2log2, __CP_QUICKLY(1, "lg2", 1, log2f(__x)))
__CP_FUNCTION(hlog10, h2log10, __CP_QUICKLY(1, "lg2", 0.301029996, log10f(__x)))
__CP_FUNCTION(hsin, h2sin, __x = sinf(__x))
__CP_FUNCTION(hcos, h2cos, __x = cosf(__x))
__CP_FUNCTION(htanh, h2tanh, __x = tanhf(__x))
__CP_FUNCTION(htrunc, h2trunc, __x = truncf(__x))
__CP_FUNCTION(hfloor, h2floor, __x = floorf(__x))
__CP_FUNCTION(hceil, h2ceil, __x = ceilf(__x))
__CP_FUNCTION(hrint, h2rint, __x = rintf(__x))
#if __CP_LIBRARY_SM >= (__CP_EXPONENT == 5 ? 750 : 900)
__CP_LIBRARY_DEVICE __CP_ONE htanh_approx(__CP_ONE __a) {
  __cp_library::__one __x = __CP_BITS(__a);
  __asm__("tanh.approx." __CP_PTX " %0, %0;" : "+h"(__x));
  return __CP_AS_ONE(__x);
}
__CP_LIBRARY_DEVICE __CP_TWO h2tanh_approx(__CP_TWO __a) {
  __cp_library::__two __x = __CP_BITS2(__a);
  __asm__("tanh.approx." __CP_PTX "x2 %0, %0;" : "+r"(__x));
  return __CP_AS_TWO(__x);
}
#else
__CP_FUNCTION(htanh_approx, h2tanh_approx, __x = tanhf(__x))
#endif
#undef __CP_APPROXIMATE
#undef __CP_QUICKLY
#undef __CP_FUNCTION

// The shuffles with no mask. Those with a mask, and __ldg and its like, take any type already.

#define __CP_UNMASKED(_Name, _Type)                                                         \
  __CP_WEAK __CP_LIBRARY_DEVICE _Type _Name(_Type __a, unsigned __lane, int __width = 32) { \
    return _Name##_sync(__activemask(), __a, __lane, __width);                              \
  }
#define __CP_SHUFFLES(_Type)   \
  __CP_UNMASKED(__shfl, _Type) \
  __CP_UNMASKED(__shfl_up, _Type) __CP_UNMASKED(__shfl_down, _Type) __CP_UNMASKED(__shfl_xor, _Type)
__CP_SHUFFLES(__CP_ONE)
__CP_SHUFFLES(__CP_TWO)
#undef __CP_UNMASKED
#undef __CP_SHUFFLES

// Atomics

#if __CP_LIBRARY_SM >= (__CP_EXPONENT == 5 ? 700 : 900)
#define __CP_ATOMIC_ADD(_Type, _Bits, _Add, _Suffix, _Register)                 \
  __CP_WEAK __CP_LIBRARY_DEVICE _Type atomicAdd(_Type* __p, _Type __a) {        \
    _Bits __old;                                                                \
    __asm__ volatile("atom.add.noftz." __CP_PTX _Suffix " %0, [%1], %2;"        \
                     : "=" _Register(__old)                                     \
                     : "l"(__p), _Register(__cp_library::__bits_as<_Bits>(__a)) \
                     : "memory");                                               \
    return __cp_library::__bits_as<_Type>(__old);                               \
  }
#else
#define __CP_ATOMIC_ADD(_Type, _Bits, _Add, _Suffix, _Register)                                           \
  __CP_WEAK __CP_LIBRARY_DEVICE _Type atomicAdd(_Type* __p, _Type __a) {                                  \
    _Bits __found = *(_Bits*)__p, __old;                                                                  \
    do {                                                                                                  \
      __old = __found;                                                                                    \
      __found = atomicCAS((_Bits*)__p, __old, __CP_DO::_Add(__old, __cp_library::__bits_as<_Bits>(__a))); \
    } while (__found != __old);                                                                           \
    return __cp_library::__bits_as<_Type>(__old);                                                         \
  }
#endif
__CP_ATOMIC_ADD(__CP_ONE, __cp_library::__one, __add, "", "h")
__CP_ATOMIC_ADD(__CP_TWO, __cp_library::__two, __add2, "x2", "r")
#undef __CP_ATOMIC_ADD

#ifdef __CP_LANGUAGE_HIP__
__CP_WEAK __CP_LIBRARY_DEVICE __CP_ONE unsafeAtomicAdd(__CP_ONE* __p, __CP_ONE __a) {
  return atomicAdd(__p, __a);
}
__CP_WEAK __CP_LIBRARY_DEVICE __CP_TWO unsafeAtomicAdd(__CP_TWO* __p, __CP_TWO __a) {
  return atomicAdd(__p, __a);
}
#endif
