// wmma with no matrix unit. Sums are spread over the lanes as on an NVIDIA GPU: in each 8 by 8 square, a lane
// has two neighbours in a row. A lane holds the whole rows of A and columns of B that its sums need, so a
// multiplication takes no shuffle.
#pragma once
#pragma GCC system_header

namespace nvcuda {
namespace wmma {
namespace __cp {

template <class _Use, int _M, int _N, int _K, class _T>
__CP_LIBRARY_DEVICE constexpr int __operand_elements() {
  return _K * (__is_same(_Use, matrix_a) ? _M / 8 : _N / 4);
}

// The matrix's row or column that is the lane's `__own`th.
__CP_LIBRARY_DEVICE unsigned __row(unsigned __own) { return __own * 8 + __cp_lane() / 4; }
__CP_LIBRARY_DEVICE unsigned __column(unsigned __own) {
  return __own / 2 * 8 + __cp_lane() % 4 * 2 + __own % 2;
}

// Which of the lane's rows and columns its sum `__i` is in.
template <int _M>
__CP_LIBRARY_DEVICE unsigned __own_row(unsigned __i) {
  return __i / 2 % (_M / 8);
}
template <int _M>
__CP_LIBRARY_DEVICE unsigned __own_column(unsigned __i) {
  return __i / (_M / 4) * 2 + __i % 2;
}

template <bool _ByColumns>
__CP_LIBRARY_DEVICE size_t __place(unsigned __r, unsigned __c, size_t __stride) {
  return _ByColumns ? __c * __stride + __r : __r * __stride + __c;
}

// A GPU's warp makes these accesses as one, and programs rely on that. Hence the barriers around them.
template <bool _IsA, bool _ByColumns, int _M, int _N, class _T, int _Elements>
__CP_LIBRARY_DEVICE void __load_operand(__stored<_T> (&__x)[_Elements], const __stored<_T>* __from,
                                        unsigned __stride) {
  const unsigned __depth = _Elements / (_IsA ? _M / 8 : _N / 4);
  __syncwarp();
#pragma unroll
  for (unsigned __i = 0; __i < _Elements; ++__i) {
    const unsigned __own = __i / __depth, __k = __i % __depth;
    __x[__i] = __from[__place<_ByColumns>(_IsA ? __row(__own) : __k, _IsA ? __k : __column(__own), __stride)];
  }
  __syncwarp();
}

template <bool _ByColumns, int _M, int _N, int _K, class _T>
__CP_LIBRARY_DEVICE void __load_sums(_T* __x, const _T* __from, unsigned __stride) {
  __syncwarp();
#pragma unroll
  for (unsigned __i = 0; __i < _M * _N / 32; ++__i) {
    __x[__i] =
        __from[__place<_ByColumns>(__row(__own_row<_M>(__i)), __column(__own_column<_M>(__i)), __stride)];
  }
  __syncwarp();
}

template <bool _ByColumns, int _M, int _N, int _K, class _T>
__CP_LIBRARY_DEVICE void __store_sums(_T* __to, const _T* __x, unsigned __stride) {
  __syncwarp();
#pragma unroll
  for (unsigned __i = 0; __i < _M * _N / 32; ++__i) {
    __to[__place<_ByColumns>(__row(__own_row<_M>(__i)), __column(__own_column<_M>(__i)), __stride)] =
        __x[__i];
  }
  __syncwarp();
}

// An element's value, in the type that products are summed in.
template <class _Wide, class _T>
__CP_LIBRARY_DEVICE _Wide __value(__stored<_T> __a) {
  if constexpr (__is_same(_T, __half))
    return __half2float(__a);
  else if constexpr (__is_same(_T, __nv_bfloat16))
    return __bfloat162float(__a);
  else if constexpr (__is_same(_T, precision::tf32))
    return __uint_as_float(__float_as_uint(__a) & ~0x1fffu);
  else
    return __a;
}

template <int _Layouts, bool _Saturate, int _M, int _N, int _K, class _T, class _D, class _C>
__CP_LIBRARY_DEVICE void __multiply(_D* __d, const __stored<_T>* __a, const __stored<_T>* __b,
                                    const _C* __c) {
  typedef typename __cp_library::__choose<__is_same(_D, __half), float, _D>::__type _Wide;
  typedef typename __cp_library::__choose<__is_same(_D, int), long long, _Wide>::__type _Total;
#pragma unroll
  for (unsigned __i = 0; __i < _M * _N / 32; ++__i) {
    _Total __sum = __value<_Wide, _C>(__c[__i]);
#pragma unroll
    for (unsigned __k = 0; __k < _K; ++__k) {
      __sum += __value<_Wide, _T>(__a[__own_row<_M>(__i) * _K + __k]) *
               __value<_Wide, _T>(__b[__own_column<_M>(__i) * _K + __k]);
    }
    if constexpr (_Saturate)
      __sum = __sum > __INT_MAX__ ? __INT_MAX__ : __sum < ~__INT_MAX__ ? ~__INT_MAX__ : __sum;
    if constexpr (__is_same(_D, __half))
      __d[__i] = __float2half(__sum);
    else
      __d[__i] = __sum;
  }
}

}  // namespace __cp
}  // namespace wmma
}  // namespace nvcuda
