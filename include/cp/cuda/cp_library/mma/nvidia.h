// wmma on an NVIDIA GPU's tensor cores, through clang's built-in functions. Those have the shape and the
// types in their names.
#pragma once
#pragma GCC system_header

namespace nvcuda {
namespace wmma {
namespace __cp {

template <class _Use, int _M, int _N, int _K, class _T>
__CP_LIBRARY_DEVICE constexpr int __operand_elements() {
  return __is_same(_T, __half) ? 16 : _K * (__is_same(_Use, matrix_a) ? _M : _N) / 32;
}

// The built-ins see a fragment and its matrix as words of type `_Word`, so a fragment is copied to or from
// those.
template <class _Word, class _T, int _Elements>
struct __words {
  _Word __at[_Elements * sizeof(_T) / sizeof(_Word)];
  __CP_LIBRARY_DEVICE __words() {}
  __CP_LIBRARY_DEVICE explicit __words(const _T* __x) { __builtin_memcpy(__at, __x, sizeof __at); }
  __CP_LIBRARY_DEVICE void __copy_to(_T* __x) const { __builtin_memcpy((void*)__x, __at, sizeof __at); }
};
template <class _T>
using __operand_word = typename __cp_library::__choose<__is_same(_T, double), double, int>::__type;
template <class _T>
using __sum_word = typename __cp_library::__choose<__is_same(_T, __half), int, _T>::__type;

// Calls the built-in of the shape at hand, out of the three with a depth of 16.
#define __CP_BY_SHAPE(_Before, _After, ...)                          \
  {                                                                  \
    if constexpr (_M == 16) _Before##m16n16k16##_After(__VA_ARGS__); \
    if constexpr (_M == 32) _Before##m32n8k16##_After(__VA_ARGS__);  \
    if constexpr (_M == 8) _Before##m8n32k16##_After(__VA_ARGS__);   \
  }

// clang-format off
template <bool _IsA, bool _ByColumns, int _M, int _N, class _T, int _Elements>
__CP_LIBRARY_DEVICE void __load_operand(__stored<_T> (&__x)[_Elements], const __stored<_T>* __from, unsigned __stride) {
  __words<__operand_word<_T>, __stored<_T>, _Elements> __w;
#define __CP_ARGUMENTS __w.__at, (const __operand_word<_T>*)__from, __stride, _ByColumns
#define __CP_LOAD_AS(_Load) \
  if constexpr (__is_same(_T, __half)) __CP_BY_SHAPE(__hmma_, _Load, __CP_ARGUMENTS) \
  if constexpr (__is_same(_T, __nv_bfloat16)) __CP_BY_SHAPE(__mma_bf16_, _Load, __CP_ARGUMENTS) \
  if constexpr (__is_same(_T, signed char)) __CP_BY_SHAPE(__imma_, _Load##_s8, __CP_ARGUMENTS) \
  if constexpr (__is_same(_T, unsigned char)) __CP_BY_SHAPE(__imma_, _Load##_u8, __CP_ARGUMENTS) \
  if constexpr (__is_same(_T, precision::tf32)) __mma_tf32_m16n16k8##_Load(__CP_ARGUMENTS); \
  if constexpr (__is_same(_T, double)) __dmma_m8n8k4##_Load(__CP_ARGUMENTS);
  if constexpr (_IsA) { __CP_LOAD_AS(_ld_a) } else { __CP_LOAD_AS(_ld_b) }
#undef __CP_LOAD_AS
#undef __CP_ARGUMENTS
  __w.__copy_to(__x);
}

template <bool _ByColumns, int _M, int _N, int _K, class _T>
__CP_LIBRARY_DEVICE void __load_sums(_T* __x, const _T* __from, unsigned __stride) {
  __words<__sum_word<_T>, _T, _M * _N / 32> __w;
#define __CP_ARGUMENTS __w.__at, (const __sum_word<_T>*)__from, __stride, _ByColumns
  if constexpr (_K == 4) __dmma_m8n8k4_ld_c(__CP_ARGUMENTS);
  else if constexpr (_K == 8) __mma_tf32_m16n16k8_ld_c(__CP_ARGUMENTS);
  else if constexpr (__is_same(_T, __half)) __CP_BY_SHAPE(__hmma_, _ld_c_f16, __CP_ARGUMENTS)
  else if constexpr (__is_same(_T, float)) __CP_BY_SHAPE(__hmma_, _ld_c_f32, __CP_ARGUMENTS)
  else __CP_BY_SHAPE(__imma_, _ld_c, __CP_ARGUMENTS)
#undef __CP_ARGUMENTS
  __w.__copy_to(__x);
}

template <bool _ByColumns, int _M, int _N, int _K, class _T>
__CP_LIBRARY_DEVICE void __store_sums(_T* __to, const _T* __x, unsigned __stride) {
  __words<__sum_word<_T>, _T, _M * _N / 32> __w(__x);
#define __CP_ARGUMENTS (__sum_word<_T>*)__to, __w.__at, __stride, _ByColumns
  if constexpr (_K == 4) __dmma_m8n8k4_st_c_f64(__CP_ARGUMENTS);
  else if constexpr (_K == 8) __mma_m16n16k8_st_c_f32(__CP_ARGUMENTS);
  else if constexpr (__is_same(_T, __half)) __CP_BY_SHAPE(__hmma_, _st_c_f16, __CP_ARGUMENTS)
  else if constexpr (__is_same(_T, float)) __CP_BY_SHAPE(__hmma_, _st_c_f32, __CP_ARGUMENTS)
  else __CP_BY_SHAPE(__imma_, _st_c_i32, __CP_ARGUMENTS)
#undef __CP_ARGUMENTS
}

template <int _Layouts, bool _Saturate, int _M, int _N, int _K, class _T, class _D, class _C>
__CP_LIBRARY_DEVICE void __multiply(_D* __d, const __stored<_T>* __a, const __stored<_T>* __b, const _C* __c) {
  __words<__sum_word<_D>, _D, _M * _N / 32> __wd;
  __words<__operand_word<_T>, __stored<_T>, __operand_elements<matrix_a, _M, _N, _K, _T>()> __wa(__a);
  __words<__operand_word<_T>, __stored<_T>, __operand_elements<matrix_b, _M, _N, _K, _T>()> __wb(__b);
  __words<__sum_word<_C>, _C, _M * _N / 32> __wc(__c);
#define __CP_ARGUMENTS __wd.__at, __wa.__at, __wb.__at, __wc.__at, _Layouts, _Saturate
  if constexpr (_K == 4) __dmma_m8n8k4_mma_f64(__CP_ARGUMENTS);
  else if constexpr (_K == 8) __mma_tf32_m16n16k8_mma_f32(__CP_ARGUMENTS);
  else if constexpr (__is_same(_T, __nv_bfloat16)) __CP_BY_SHAPE(__mma_bf16_, _mma_f32, __CP_ARGUMENTS)
  else if constexpr (__is_same(_T, signed char)) __CP_BY_SHAPE(__imma_, _mma_s8, __CP_ARGUMENTS)
  else if constexpr (__is_same(_T, unsigned char)) __CP_BY_SHAPE(__imma_, _mma_u8, __CP_ARGUMENTS)
  else if constexpr (sizeof(_D) == 2 && sizeof(_C) == 2) __CP_BY_SHAPE(__hmma_, _mma_f16f16, __CP_ARGUMENTS)
  else if constexpr (sizeof(_D) == 2) __CP_BY_SHAPE(__hmma_, _mma_f16f32, __CP_ARGUMENTS)
  else if constexpr (sizeof(_C) == 2) __CP_BY_SHAPE(__hmma_, _mma_f32f16, __CP_ARGUMENTS)
  else __CP_BY_SHAPE(__hmma_, _mma_f32f32, __CP_ARGUMENTS)
#undef __CP_ARGUMENTS
  __wd.__copy_to(__d);
}
// clang-format on
#undef __CP_BY_SHAPE

}  // namespace __cp
}  // namespace wmma
}  // namespace nvcuda
