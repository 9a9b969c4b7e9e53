// The members of a 16-bit format that are an NVIDIA GPU's instructions. `define.h` includes this inside the
// class. They are assembly because LLVM's own half arithmetic would flush denormals under --ftz, which nvcc's
// does not.

// The first architecture with the format's full arithmetic, and the first with its conversion from float.
#define __CP_HAS_ARITHMETIC (__CP_LIBRARY_SM >= (__CP_EXPONENT == 5 ? 700 : 900))
#define __CP_HAS_CONVERSION (__CP_LIBRARY_SM >= (__CP_EXPONENT == 5 ? 700 : 800))

// Defines `_Name` for one number and `_Name##2` for a pair.
#define __CP_INSTRUCTION_ON(_Name, _Type, _Register, _Text, _Parameters, ...) \
  static __CP_LIBRARY_BOTH _Type _Name _Parameters {                          \
    _Type __r;                                                                \
    __asm__(_Text : "=" _Register(__r) : __VA_ARGS__);                        \
    return __r;                                                               \
  }
#define __CP_INSTRUCTION_1(_Name, _Text)                                                   \
  __CP_INSTRUCTION_ON(_Name, __one, "h", _Text __CP_PTX " %0, %1;", (__one __a), "h"(__a)) \
  __CP_INSTRUCTION_ON(_Name##2, __two, "r", _Text __CP_PTX "x2 %0, %1;", (__two __a), "r"(__a))
#define __CP_INSTRUCTION_2(_Name, _Text)                                                                  \
  __CP_INSTRUCTION_ON(_Name, __one, "h", _Text __CP_PTX " %0, %1, %2;", (__one __a, __one __b), "h"(__a), \
                      "h"(__b))                                                                           \
  __CP_INSTRUCTION_ON(_Name##2, __two, "r", _Text __CP_PTX "x2 %0, %1, %2;", (__two __a, __two __b),      \
                      "r"(__a), "r"(__b))
#define __CP_INSTRUCTION_3(_Name, _Text)                                               \
  __CP_INSTRUCTION_ON(_Name, __one, "h", _Text __CP_PTX " %0, %1, %2, %3;",            \
                      (__one __a, __one __b, __one __c), "h"(__a), "h"(__b), "h"(__c)) \
  __CP_INSTRUCTION_ON(_Name##2, __two, "r", _Text __CP_PTX "x2 %0, %1, %2, %3;",       \
                      (__two __a, __two __b, __two __c), "r"(__a), "r"(__b), "r"(__c))

// Runs `_Statement` with the letter that PTX has for `_Mode`, and the other arguments.
#define __CP_IN_MODE(_Statement, ...) \
  if constexpr (_Mode == __rn) {      \
    _Statement("n", __VA_ARGS__);     \
  }                                   \
  if constexpr (_Mode == __rz) {      \
    _Statement("z", __VA_ARGS__);     \
  }                                   \
  if constexpr (_Mode == __rd) {      \
    _Statement("m", __VA_ARGS__);     \
  }                                   \
  if constexpr (_Mode == __ru) {      \
    _Statement("p", __VA_ARGS__);     \
  }
#define __CP_CONVERT_FROM(_Letter, _From, _Register) \
  __asm__("cvt.r" _Letter "." __CP_PTX "." _From " %0, %1;" : "=h"(__r) : _Register(__value))
#define __CP_CONVERT_TO(_Letter, _To, _Register) \
  __asm__("cvt.r" _Letter "i." _To "." __CP_PTX " %0, %1;" : "=" _Register(__r) : "h"(__a))
#define __CP_FOR_INTEGER(_Statement, _Size, _Signed, _Unsigned, _Register) \
  if constexpr (sizeof(_Integer) == _Size && _Integer(-1) < 0) {           \
    __CP_IN_MODE(_Statement, _Signed, _Register)                           \
  } else if constexpr (sizeof(_Integer) == _Size) {                        \
    __CP_IN_MODE(_Statement, _Unsigned, _Register)                         \
  }

#if __CP_HAS_CONVERSION
__CP_INSTRUCTION_ON(__narrow, __one, "h", "cvt.rn." __CP_PTX ".f32 %0, %1;", (float __a), "f"(__a))
__CP_INSTRUCTION_3(__fma, "fma.rn.")
__CP_INSTRUCTION_1(__neg, "neg.")
__CP_INSTRUCTION_1(__abs, "abs.")
#endif

#if __CP_LIBRARY_SM >= 800
__CP_INSTRUCTION_ON(__narrow2, __two, "r", "cvt.rn." __CP_PTX "x2.f32 %0, %2, %1;",
                    (float __low, float __high), "f"(__low), "f"(__high))
__CP_INSTRUCTION_2(__larger, "max.")
__CP_INSTRUCTION_2(__smaller, "min.")
__CP_INSTRUCTION_2(__larger_nan, "max.NaN.")
__CP_INSTRUCTION_2(__smaller_nan, "min.NaN.")
__CP_INSTRUCTION_3(__fma_relu, "fma.rn.relu.")
#endif

#if __CP_HAS_ARITHMETIC
__CP_INSTRUCTION_2(__add, "add.")
__CP_INSTRUCTION_2(__sub, "sub.")
__CP_INSTRUCTION_2(__mul, "mul.")
__CP_INSTRUCTION_2(__add_rn, "add.rn.")
__CP_INSTRUCTION_2(__sub_rn, "sub.rn.")
__CP_INSTRUCTION_2(__mul_rn, "mul.rn.")

template <__rounding _Mode, class _Wide>
static __CP_LIBRARY_BOTH __one __round(_Wide __value) {
  __one __r;
  if constexpr (sizeof __value == 4) {
    __CP_IN_MODE(__CP_CONVERT_FROM, "f32", "f")
  } else {
    __CP_IN_MODE(__CP_CONVERT_FROM, "f64", "d")
  }
  return __r;
}

template <__rounding _Mode, class _Integer>
static __CP_LIBRARY_BOTH __one __from_integer(_Integer __value) {
  __one __r;
  __CP_FOR_INTEGER(__CP_CONVERT_FROM, 2, "s16", "u16", "h")
  __CP_FOR_INTEGER(__CP_CONVERT_FROM, 4, "s32", "u32", "r")
  __CP_FOR_INTEGER(__CP_CONVERT_FROM, 8, "s64", "u64", "l")
  return __r;
}

template <class _Integer, __rounding _Mode>
static __CP_LIBRARY_BOTH _Integer __to_integer(__one __a) {
  if constexpr (sizeof(_Integer) == 1 && __CP_EXPONENT == 8) {
    return __float_to_integer<_Integer, _Mode>(__portable_float16::__widen(__a));
  }
  typename __choose<sizeof(_Integer) == 1, int, _Integer>::__type __r = 0;
  if constexpr (__CP_EXPONENT == 5) {
    __CP_FOR_INTEGER(__CP_CONVERT_TO, 1, "s8", "u8", "r")
  }
  __CP_FOR_INTEGER(__CP_CONVERT_TO, 2, "s16", "u16", "h")
  __CP_FOR_INTEGER(__CP_CONVERT_TO, 4, "s32", "u32", "r")
  __CP_FOR_INTEGER(__CP_CONVERT_TO, 8, "s64", "u64", "l")
  return __r;
}

template <int _Outcomes>
static __CP_LIBRARY_BOTH bool __compare(__one __a, __one __b) {
  __one __r;
#define __CP_LIBRARY_COMPARE(_Name, _Number)                                                                 \
  if constexpr (_Outcomes == _Number)                                                                        \
    __asm__("{ .reg .pred __cp_p; setp." #_Name "." __CP_PTX " __cp_p, %1, %2; selp.u16 %0, 1, 0, __cp_p; }" \
            : "=h"(__r)                                                                                      \
            : "h"(__a), "h"(__b));
  __CP_COMPARISONS(__CP_LIBRARY_COMPARE)
#undef __CP_LIBRARY_COMPARE
  return __r;
}

template <int _Outcomes>
static __CP_LIBRARY_BOTH __two __compare2(__two __a, __two __b) {
  __two __r;
#define __CP_LIBRARY_COMPARE(_Name, _Number) \
  if constexpr (_Outcomes == _Number)        \
    __asm__("set." #_Name ".u32." __CP_PTX "x2 %0, %1, %2;" : "=r"(__r) : "r"(__a), "r"(__b));
  __CP_COMPARISONS(__CP_LIBRARY_COMPARE)
#undef __CP_LIBRARY_COMPARE
  return __r;
}
#elif __CP_HAS_CONVERSION
// Before sm_90, bfloat16 has only the fused instruction. 0xbf80 is -1 and 0x8000 is -0.
#define __CP_BY_FMA(_Name, _Second, _Third)                                                              \
  static __CP_LIBRARY_BOTH __two _Name##2(__two __a, __two __b) { return __fma2(__b, _Second, _Third); } \
  static __CP_LIBRARY_BOTH __one _Name(__one __a, __one __b) {                                           \
    return __fma(__b, __one(_Second), __one(_Third));                                                    \
  }
__CP_BY_FMA(__add, 0x3f803f80, __a)
__CP_BY_FMA(__sub, 0xbf80bf80, __a)
__CP_BY_FMA(__mul, __a, 0x80008000)
#undef __CP_BY_FMA
#endif

#if __CP_EXPONENT == 5 && __CP_HAS_ARITHMETIC
__CP_INSTRUCTION_ON(__widen, float, "f", "cvt.f32.f16 %0, %1;", (__one __a), "h"(__a))
__CP_INSTRUCTION_2(__add_sat, "add.sat.")
__CP_INSTRUCTION_2(__sub_sat, "sub.sat.")
__CP_INSTRUCTION_2(__mul_sat, "mul.sat.")
__CP_INSTRUCTION_3(__fma_sat, "fma.rn.sat.")

// An approximate quotient and one correction round as the exact one does, at less cost than float's division.
static __CP_LIBRARY_BOTH __one __div(__one __a, __one __b) {
  const float __x = __widen(__a), __y = __widen(__b);
  float __inverse;
  __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(__inverse) : "f"(__y));
  const float __rough = __x * __inverse;
  const float __fine = __builtin_fmaf(__builtin_fmaf(-__y, __rough, __x), __inverse, __rough);
  return __narrow(__builtin_fabsf(__fine) > 0 ? __fine : __rough);
}
#elif __CP_EXPONENT == 8
// Its error of two places in float is far below bfloat16's last place.
static __CP_LIBRARY_BOTH __one __div(__one __a, __one __b) {
  float __r;
  __asm__("div.full.f32 %0, %1, %2;" : "=f"(__r) : "f"(__widen(__a)), "f"(__widen(__b)));
  return __narrow(__r);
}
#endif

#undef __CP_HAS_CONVERSION
#undef __CP_INSTRUCTION_ON
#undef __CP_INSTRUCTION_1
#undef __CP_INSTRUCTION_2
#undef __CP_INSTRUCTION_3
#undef __CP_IN_MODE
#undef __CP_CONVERT_FROM
#undef __CP_CONVERT_TO
#undef __CP_FOR_INTEGER
#undef __CP_HAS_ARITHMETIC
