// nvcuda::wmma: a warp multiplies small matrices, whose elements are spread over its lanes' fragments.
#pragma once
#pragma GCC system_header

#include "cuda_bf16.h"

#ifdef __CP_KERNELS__
namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;  // A float of which only the top 19 bits count.
}

namespace __cp {

template <class _T>
using __stored = typename __cp_library::__choose<__is_same(_T, precision::tf32), float, _T>::__type;

// The shapes and types that CUDA has.
template <class _T, int _M, int _N, int _K, bool _Sums>
struct __exists {
  enum : bool {
    __depth_16 = _K == 16 && _M * _N == 256 && (_M == 8 || _M == 16 || _M == 32),
    __depth_8 = _K == 8 && _M == 16 && _N == 16,
    __only_operand =
        __is_same(_T, __nv_bfloat16) || __is_same(_T, signed char) || __is_same(_T, unsigned char),
    __value = (__is_same(_T, double) && _K == 4 && _M == 8 && _N == 8) ||
              (__depth_8 && (_Sums ? __is_same(_T, float) : __is_same(_T, precision::tf32))) ||
              (__depth_16 && (__is_same(_T, __half) ||
                              (_Sums ? __is_same(_T, float) || __is_same(_T, int) : __only_operand)))
  };
};

}  // namespace __cp
}  // namespace wmma
}  // namespace nvcuda

// Each defines __operand_elements, __load_operand, __load_sums, __store_sums and __multiply.
#if __CP_LIBRARY_SM >= 700
#include "cp_library/mma/nvidia.h"
#else
#include "cp_library/mma/portable.h"
#endif

namespace nvcuda {
namespace wmma {

template <class _Use, int _M, int _N, int _K, class _T, class _Layout = void>
class __attribute__((__aligned__(8))) fragment {
  static_assert(__cp::__exists<_T, _M, _N, _K, __is_same(_Use, accumulator)>::__value,
                "wmma has no fragment of this shape and type");

 public:
  typedef _T element_type;
  typedef __cp::__stored<_T> storage_element_type;
  enum {
    num_elements =
        __is_same(_Use, accumulator) ? _M * _N / 32 : __cp::__operand_elements<_Use, _M, _N, _K, _T>(),
    num_storage_elements = num_elements
  };
  storage_element_type x[num_elements];
};

template <class _Use, int _M, int _N, int _K, class _T, class _Layout>
__CP_LIBRARY_DEVICE void fill_fragment(fragment<_Use, _M, _N, _K, _T, _Layout>& __fragment,
                                       const __cp::__stored<_T>& __value) {
#pragma unroll
  for (auto& __element : __fragment.x) __element = __value;
}

// `__stride` counts the elements from one row to the next, or from one column to the next.
template <class _Use, int _M, int _N, int _K, class _T, class _Layout>
__CP_LIBRARY_DEVICE void load_matrix_sync(fragment<_Use, _M, _N, _K, _T, _Layout>& __fragment,
                                          const __cp::__stored<_T>* __from, unsigned __stride) {
  static_assert(!__is_same(_Use, accumulator), "loading an accumulator needs mem_row_major or mem_col_major");
  __cp::__load_operand<__is_same(_Use, matrix_a), __is_same(_Layout, col_major), _M, _N, _T>(
      __fragment.x, __from, __stride);
}

template <int _M, int _N, int _K, class _T>
__CP_LIBRARY_DEVICE void load_matrix_sync(fragment<accumulator, _M, _N, _K, _T>& __fragment, const _T* __from,
                                          unsigned __stride, layout_t __layout) {
  if (__layout == mem_col_major) return __cp::__load_sums<true, _M, _N, _K>(__fragment.x, __from, __stride);
  __cp::__load_sums<false, _M, _N, _K>(__fragment.x, __from, __stride);
}

template <int _M, int _N, int _K, class _T>
__CP_LIBRARY_DEVICE void store_matrix_sync(_T* __to, const fragment<accumulator, _M, _N, _K, _T>& __fragment,
                                           unsigned __stride, layout_t __layout) {
  if (__layout == mem_col_major) return __cp::__store_sums<true, _M, _N, _K>(__to, __fragment.x, __stride);
  __cp::__store_sums<false, _M, _N, _K>(__to, __fragment.x, __stride);
}

// d = a * b + c. `__saturate` clamps sums of integers.
template <int _M, int _N, int _K, class _D, class _T, class _LayoutA, class _LayoutB, class _C>
__CP_LIBRARY_DEVICE void mma_sync(fragment<accumulator, _M, _N, _K, _D>& __d,
                                  const fragment<matrix_a, _M, _N, _K, _T, _LayoutA>& __a,
                                  const fragment<matrix_b, _M, _N, _K, _T, _LayoutB>& __b,
                                  const fragment<accumulator, _M, _N, _K, _C>& __c, bool __saturate = false) {
  const int __layouts = 2 * __is_same(_LayoutA, col_major) + __is_same(_LayoutB, col_major);
  if (__is_same(_D, int) && __saturate)
    return __cp::__multiply<__layouts, __is_same(_D, int), _M, _N, _K, _T>(__d.x, __a.x, __b.x, __c.x);
  __cp::__multiply<__layouts, false, _M, _N, _K, _T>(__d.x, __a.x, __b.x, __c.x);
}

// Rounds to nearest, with ties away from zero.
__CP_LIBRARY_DEVICE float __float_to_tf32(float __a) {
#if __CP_LIBRARY_SM >= 800
  return __int_as_float(__nvvm_f2tf32_rna(__a));
#else
  return __a != __a ? __a : __uint_as_float((__float_as_uint(__a) + 0x1000) & ~0x1fffu);
#endif
}

}  // namespace wmma
}  // namespace nvcuda
#endif
