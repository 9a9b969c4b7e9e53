// inclusive_scan and exclusive_scan over a tile or a coalesced group. As in CUDA, the operation gets the
// later thread's value first.
#pragma once
#pragma GCC system_header

#include "../cooperative_groups.h"

#ifdef __CP_KERNELS__
#include "../cp_library/groups/operations.h"

namespace cooperative_groups {
namespace __cp {

template <class _Group, class _T, class _Op>
__CP_LIBRARY_DEVICE _T __scan_lanes(const _Group& __group, _T __value, _Op& __op) {
  for (unsigned __step = 1; __step < __group.size(); __step *= 2) {
    const _T __earlier = __group.shfl_up(__value, __step);
    if (__step <= __group.thread_rank()) __value = __op(__value, __earlier);
  }
  return __value;
}

template <bool _Inclusive, class _Self, class _T, class _Op>
__CP_LIBRARY_DEVICE _T __scan(const __lane_group<_Self>& __lanes, _T __value, _Op& __op) {
  const _Self& __group = static_cast<const _Self&>(__lanes);
  __value = __scan_lanes(__group, __value, __op);
  if constexpr (!_Inclusive) {
    __value = __group.shfl_up(__value, 1);
    if (__group.thread_rank() == 0) __value = _T();
  }
  return __value;
}

template <bool _Inclusive, unsigned _Size, class _T, class _Op>
__CP_LIBRARY_DEVICE _T __scan(const __wide_tile<_Size>& __tile, _T __value, _Op& __op) {
  const __warp_tile<32> __warp;
  const __warp_tile<_Size / 32> __totals;  // One lane for each warp of the tile.
  const unsigned __which = __tile.thread_rank() / 32;
  __value = __scan_lanes(__warp, __value, __op);
  const _T __total = __tile.__from_warp(__value, 31, __totals.thread_rank());
  const _T __before = __totals.shfl(__scan_lanes(__totals, __total, __op), __which - 1);
  if (__which > 0) __value = __op(__value, __before);
  if constexpr (!_Inclusive) {
    __value = __warp.shfl_up(__value, 1);
    if (__warp.thread_rank() == 0) __value = __which > 0 ? __before : _T();
  }
  return __value;
}

}  // namespace __cp

#define __CP_SCAN(_Name, _Inclusive)                                                               \
  template <class _Group, class _T, class _Op>                                                     \
  __CP_LIBRARY_DEVICE auto _Name(const _Group& __group, _T __value, _Op&& __op) -> __CP_COMBINED { \
    return __cp::__scan<_Inclusive>(__group, (__CP_COMBINED)__value, __op);                        \
  }                                                                                                \
  template <class _Group, class _T>                                                                \
  __CP_LIBRARY_DEVICE _T _Name(const _Group& __group, _T __value) {                                \
    return _Name(__group, __value, plus<_T>());                                                    \
  }
__CP_SCAN(inclusive_scan, true)
__CP_SCAN(exclusive_scan, false)
#undef __CP_SCAN

}  // namespace cooperative_groups
#endif
