// The SIMD intrinsics, which treat a 32-bit word as two halves or four bytes, and the DPX ones for dynamic
// programming. Every file with kernels reads this, so all are templates, which cost little until they are
// called.
#pragma once
#pragma clang system_header

#define __CP_ON_PARTS(_Name) static __CP_BOTH unsigned _Name(unsigned __a, unsigned __b)

// Works on all `_N` parts of a word at once, by treating their top bits apart so that no carry leaves a part.
// That takes fewer instructions than PTX's video operations, which today's GPUs emulate.
template <int _N, bool _Signed>
struct __cp_parts {
  enum : unsigned {
    __top = 32 / _N - 1,
    __tops = _N == 4   ? 0x80808080
             : _N == 2 ? 0x80008000
                       : 0x80000000,
    __bias = _Signed ? __tops : 0,  // Flipping these bits orders signed parts as unsigned ones.
  };

  // From each part's top bit: 1 or 0, a mask, and a choice between two words.
  static __CP_BOTH unsigned __ones(unsigned __flags) { return (__flags & __tops) >> __top; }
  static __CP_BOTH unsigned __masks(unsigned __flags) {
#ifdef __CP_NVIDIA__
    if constexpr (_N > 1) return __nvvm_prmt(__flags, 0, _N == 4 ? 0xba98 : 0xbb99);
#endif
    return __ones(__flags) * ((2u << __top) - 1);
  }
  static __CP_BOTH unsigned __select(unsigned __flags, unsigned __a, unsigned __b) {
    return __b ^ ((__a ^ __b) & __masks(__flags));
  }

  // Comparisons, which answer in each part's top bit.
  __CP_ON_PARTS(__ne) { return (((__a ^ __b) & ~__tops) + ~__tops) | (__a ^ __b); }
  __CP_ON_PARTS(__eq) { return ~__ne(__a, __b); }
  __CP_ON_PARTS(__ge) {
    return ((__a ^ __b) & (__a ^ __bias)) | (~(__a ^ __b) & ((__a | __tops) - (__b & ~__tops)));
  }
  __CP_ON_PARTS(__le) { return __ge(__b, __a); }
  __CP_ON_PARTS(__lt) { return ~__ge(__a, __b); }
  __CP_ON_PARTS(__gt) { return ~__ge(__b, __a); }

#if defined(__CP_NVIDIA__) && __CUDA_ARCH__ >= 900
#define __CP_ON_HALVES(_Instruction)                                                                    \
  if constexpr (_N == 2 && _Signed) __asm__(_Instruction ".s16x2 %0, %0, %1;" : "+r"(__a) : "r"(__b));  \
  if constexpr (_N == 2 && !_Signed) __asm__(_Instruction ".u16x2 %0, %0, %1;" : "+r"(__a) : "r"(__b)); \
  if constexpr (_N == 2) return __a
#else
#define __CP_ON_HALVES(_Instruction)
#endif
  __CP_ON_PARTS(__larger) {
    __CP_ON_HALVES("max");
    if constexpr (_N == 1) return (_Signed ? int(__a) > int(__b) : __a > __b) ? __a : __b;
    return __select(__ge(__a, __b), __a, __b);
  }
  __CP_ON_PARTS(__smaller) {
    __CP_ON_HALVES("min");
    if constexpr (_N == 1) return (_Signed ? int(__a) < int(__b) : __a < __b) ? __a : __b;
    return __select(__ge(__a, __b), __b, __a);
  }
  __CP_ON_PARTS(__add) {
    __CP_ON_HALVES("add");
    if constexpr (_N == 1) return __a + __b;
    return ((__a & ~__tops) + (__b & ~__tops)) ^ ((__a ^ __b) & __tops);
  }
#undef __CP_ON_HALVES
  __CP_ON_PARTS(__sub) { return ((__a | __tops) - (__b & ~__tops)) ^ (~(__a ^ __b) & __tops); }

  // A signed result that overflows is replaced by the limit on the side of `a`.
  __CP_ON_PARTS(__add_saturated) {
    if constexpr (!_Signed) return __a + __smaller(__b, ~__a);
    return __select(~(__a ^ __b) & (__a ^ __add(__a, __b)), ~__tops + __ones(__a), __add(__a, __b));
  }
  __CP_ON_PARTS(__sub_saturated) {
    if constexpr (!_Signed) return __a - __smaller(__a, __b);
    return __select((__a ^ __b) & (__a ^ __sub(__a, __b)), ~__tops + __ones(__a), __sub(__a, __b));
  }

  // The mean, rounded down; and rounded away from zero.
  __CP_ON_PARTS(__mean_below) {
    return (((__a ^ __bias) & (__b ^ __bias)) + ((__a ^ __b) >> 1 & ~__tops)) ^ __bias;
  }
  __CP_ON_PARTS(__mean) {
    const unsigned __up = (((__a ^ __bias) | (__b ^ __bias)) - ((__a ^ __b) >> 1 & ~__tops)) ^ __bias;
    return _Signed ? __select(__mean_below(__a, __b), __mean_below(__a, __b), __up) : __up;
  }

#ifdef __CP_NVIDIA__  // This is the one video operation that the hardware has.
#define __CP_ON_BYTES(_Suffix)                                 \
  if constexpr (_N == 4) {                                     \
    __asm__("vabsdiff4.u32.u32.u32" _Suffix " %0, %1, %2, %3;" \
            : "=r"(__a)                                        \
            : "r"(__a ^ __bias), "r"(__b ^ __bias), "r"(0));   \
    return __a;                                                \
  }
#else
#define __CP_ON_BYTES(_Suffix)
#endif
  __CP_ON_PARTS(__distance) {
    __CP_ON_BYTES("");
    return (__larger(__a, __b) ^ __bias) - (__smaller(__a, __b) ^ __bias);
  }
  __CP_ON_PARTS(__total_distance) {
    __CP_ON_BYTES(".add");
    unsigned __sums = __distance(__a, __b);
    if constexpr (_N == 4) __sums = (__sums & 0xff00ff) + (__sums >> 8 & 0xff00ff);
    return (__sums & 0xffff) + (__sums >> 16);
  }
#undef __CP_ON_BYTES
};
#undef __CP_ON_PARTS

// clang-format off
// `_P` stands for the class above in a function's result.
#define __CP_SIMD(_Name, _N, _Signed, _Result) \
  template <class _P = __cp_parts<_N, _Signed>> \
  __CP_INLINE unsigned _Name(unsigned __a, unsigned __b) { return _Result; }
#define __CP_SIMD_OF_1(_Name, _Result) __CP_WEAK __CP_INLINE unsigned _Name(unsigned __a) { return _Result; }

// __vseteq4 gives 1 in each part where the comparison holds, and __vcmpeq4 all ones.
#define __CP_SIMD_COMPARISON(_Set, _Compare, _N, _Signed, _Relation) \
  __CP_SIMD(_Set, _N, _Signed, _P::__ones(_P::_Relation(__a, __b))) \
  __CP_SIMD(_Compare, _N, _Signed, _P::__masks(_P::_Relation(__a, __b)))

// What has a signed and an unsigned form.
#define __CP_SIMD_FORM(_Sign, _N, _Signed) \
  __CP_SIMD(__vadd##_Sign##s##_N, _N, _Signed, _P::__add_saturated(__a, __b)) \
  __CP_SIMD(__vsub##_Sign##s##_N, _N, _Signed, _P::__sub_saturated(__a, __b)) \
  __CP_SIMD(__vavg##_Sign##_N, _N, _Signed, _P::__mean(__a, __b)) \
  __CP_SIMD(__vmax##_Sign##_N, _N, _Signed, _P::__larger(__a, __b)) \
  __CP_SIMD(__vmin##_Sign##_N, _N, _Signed, _P::__smaller(__a, __b)) \
  __CP_SIMD(__vabsdiff##_Sign##_N, _N, _Signed, _P::__distance(__a, __b)) \
  __CP_SIMD(__vsad##_Sign##_N, _N, _Signed, _P::__total_distance(__a, __b)) \
  __CP_SIMD_COMPARISON(__vsetlt##_Sign##_N, __vcmplt##_Sign##_N, _N, _Signed, __lt) \
  __CP_SIMD_COMPARISON(__vsetle##_Sign##_N, __vcmple##_Sign##_N, _N, _Signed, __le) \
  __CP_SIMD_COMPARISON(__vsetgt##_Sign##_N, __vcmpgt##_Sign##_N, _N, _Signed, __gt) \
  __CP_SIMD_COMPARISON(__vsetge##_Sign##_N, __vcmpge##_Sign##_N, _N, _Signed, __ge)
#define __CP_SIMD_WIDTH(_N, _Most) \
  __CP_SIMD_FORM(s, _N, true) __CP_SIMD_FORM(u, _N, false) \
  __CP_SIMD_COMPARISON(__vseteq##_N, __vcmpeq##_N, _N, false, __eq) \
  __CP_SIMD_COMPARISON(__vsetne##_N, __vcmpne##_N, _N, false, __ne) \
  __CP_SIMD(__vadd##_N, _N, false, _P::__add(__a, __b)) \
  __CP_SIMD(__vsub##_N, _N, false, _P::__sub(__a, __b)) \
  __CP_SIMD(__vhaddu##_N, _N, false, _P::__mean_below(__a, __b)) \
  __CP_SIMD_OF_1(__vneg##_N, __vsub##_N(0, __a)) \
  __CP_SIMD_OF_1(__vnegss##_N, __vsubss##_N(0, __a)) \
  __CP_SIMD_OF_1(__vabs##_N, __vabsdiffs##_N(__a, 0)) \
  __CP_SIMD_OF_1(__vabsss##_N, __vminu##_N(__vabs##_N(__a), _Most))
__CP_SIMD_WIDTH(2, 0x7fff7fff)
__CP_SIMD_WIDTH(4, 0x7f7f7f7f)

// DPX, which host code has too. `_Kind` ends a name, as _s16x2, and the _relu forms replace a negative result by 0.

#define __CP_DPX(_N, _Signed, _T) template <class _P = __cp_parts<_N, _Signed>> __CP_BOTH _T
#define __CP_DPX_WAY(_Three, _Add, _Pick, _N, _Signed, _T) \
  __CP_DPX(_N, _Signed, _T) _Three(_T __a, _T __b, _T __c) { return _P::_Pick(_P::_Pick(__a, __b), __c); } \
  __CP_DPX(_N, _Signed, _T) _Add(_T __a, _T __b, _T __c) { return _P::_Pick(_P::__add(__a, __b), __c); }
#define __CP_DPX_KIND(_Kind, ...) \
  __CP_DPX_WAY(__vimax3##_Kind, __viaddmax##_Kind, __larger, __VA_ARGS__) \
  __CP_DPX_WAY(__vimin3##_Kind, __viaddmin##_Kind, __smaller, __VA_ARGS__)
#define __CP_DPX_RELU(_Name, _N, _T) \
  __CP_DPX(_N, true, _T) _Name##_relu(_T __a, _T __b, _T __c) { return _P::__larger(_Name(__a, __b, __c), 0); }
#define __CP_DPX_SIGNED(_Kind, _N, _T) \
  __CP_DPX_KIND(_Kind, _N, true, _T) \
  __CP_DPX_RELU(__vimax3##_Kind, _N, _T) __CP_DPX_RELU(__viaddmax##_Kind, _N, _T) \
  __CP_DPX_RELU(__vimin3##_Kind, _N, _T) __CP_DPX_RELU(__viaddmin##_Kind, _N, _T) \
  __CP_DPX(_N, true, _T) __vimax##_Kind##_relu(_T __a, _T __b) { return _P::__larger(_P::__larger(__a, __b), 0); } \
  __CP_DPX(_N, true, _T) __vimin##_Kind##_relu(_T __a, _T __b) { return _P::__larger(_P::__smaller(__a, __b), 0); }
__CP_DPX_SIGNED(_s32, 1, int) __CP_DPX_KIND(_u32, 1, false, unsigned)
__CP_DPX_SIGNED(_s16x2, 2, unsigned) __CP_DPX_KIND(_u16x2, 2, false, unsigned)

// These also say whether the result is the first operand.
#define __CP_DPX_WHICH(_Word, _Halves, _Pick, _Signed, _T) \
  __CP_DPX(1, _Signed, _T) _Word(_T __a, _T __b, bool* __first) { \
    const _T __r = _P::_Pick(__a, __b); \
    *__first = __r == __a; \
    return __r; \
  } \
  __CP_DPX(2, _Signed, unsigned) _Halves(unsigned __a, unsigned __b, bool* __high, bool* __low) { \
    const unsigned __r = _P::_Pick(__a, __b); \
    *__high = (__r ^ __a) >> 16 == 0; \
    *__low = (__r ^ __a) << 16 == 0; \
    return __r; \
  }
__CP_DPX_WHICH(__vibmax_s32, __vibmax_s16x2, __larger, true, int)
__CP_DPX_WHICH(__vibmin_s32, __vibmin_s16x2, __smaller, true, int)
__CP_DPX_WHICH(__vibmax_u32, __vibmax_u16x2, __larger, false, unsigned)
__CP_DPX_WHICH(__vibmin_u32, __vibmin_u16x2, __smaller, false, unsigned)
    // clang-format on
