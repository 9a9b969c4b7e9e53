// reduce over a tile or a coalesced group. Values are combined in CUDA's order, so sums of floats round
// alike.
#pragma once
#pragma GCC system_header

#include "scan.h"

#ifdef __CP_KERNELS__
namespace cooperative_groups {
namespace __cp {

template <unsigned _Size, class _T, class _Op>
__CP_LIBRARY_DEVICE _T __combine(const __warp_tile<_Size>& __tile, _T __value, _Op& __op) {
#pragma unroll
  for (unsigned __pattern = _Size / 2; __pattern; __pattern /= 2)
    __value = __op(__value, __tile.shfl_xor(__value, __pattern));
  return __value;
}

template <class _T, class _Op>
__CP_LIBRARY_DEVICE _T __combine(const coalesced_group& __group, _T __value, _Op& __op) {
  if (__group.size() == 32) return __combine(__warp_tile<32>(), __value, __op);
  return __group.shfl(__scan_lanes(__group, __value, __op), __group.size() - 1);
}

template <class _Self, class _T, class _Op>
__CP_LIBRARY_DEVICE _T __reduce(const __lane_group<_Self>& __lanes, _T __value, _Op& __op) {
  const _Self& __group = static_cast<const _Self&>(__lanes);
#if __CP_LIBRARY_SM >= 800 || defined(__CP_HOST__)  // These reduce 32-bit integers in one step.
#define __CP_IN_ONE_STEP(_Operation, _Function, _Operand)   \
  if constexpr (__is_same(const _Op, const _Operation<_T>)) \
  return _Function(__group.__members(), _Operand(__value))
  if constexpr (__is_same(_T, int) || __is_same(_T, unsigned)) {
    __CP_IN_ONE_STEP(plus, __reduce_add_sync, _T);
    __CP_IN_ONE_STEP(less, __reduce_min_sync, _T);
    __CP_IN_ONE_STEP(greater, __reduce_max_sync, _T);
    __CP_IN_ONE_STEP(bit_and, __reduce_and_sync, unsigned);
    __CP_IN_ONE_STEP(bit_or, __reduce_or_sync, unsigned);
    __CP_IN_ONE_STEP(bit_xor, __reduce_xor_sync, unsigned);
  }
#undef __CP_IN_ONE_STEP
#endif
  return __combine(__group, __value, __op);
}

template <unsigned _Size, class _T, class _Op>
__CP_LIBRARY_DEVICE _T __reduce(const __wide_tile<_Size>& __tile, _T __value, _Op& __op) {
  const __warp_tile<_Size / 32> __totals;  // One lane for each warp of the tile.
  __value = __reduce(__warp_tile<32>(), __value, __op);
  return __combine(__totals, __tile.__from_warp(__value, 0, __totals.thread_rank()), __op);
}

}  // namespace __cp

template <class _Group, class _T, class _Op>
__CP_LIBRARY_DEVICE auto reduce(const _Group& __group, _T __value, _Op&& __op) -> __CP_COMBINED {
  return __cp::__reduce(__group, (__CP_COMBINED)__value, __op);
}

// Stores the result. It may be read once the group, or one that contains it, has synchronised.
template <class _Group, class _Result, class _T, class _Op>
__CP_LIBRARY_DEVICE void reduce_store_async(const _Group& __group, _Result* __result, _T __value,
                                            _Op&& __op) {
  const __CP_COMBINED __total = cooperative_groups::reduce(__group, __value, __op);
  if (__group.thread_rank() == 0) *__result = __total;
}

}  // namespace cooperative_groups
#endif
