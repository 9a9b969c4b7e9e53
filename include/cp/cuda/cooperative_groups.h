// Cooperative groups: a block, the grid, tiles and coalesced groups.
#pragma once
#pragma GCC system_header

#include "cp_library/common.h"

#ifdef __CP_KERNELS__
#include "cp_library/groups/partitions.h"

namespace cooperative_groups {

// One thread of the group calls the function.
template <class _Group, class _Function, class... _Arguments>
__CP_LIBRARY_DEVICE void invoke_one(const _Group& __group, _Function&& __function,
                                    _Arguments&&... __arguments) {
  if (__group.thread_rank() == 0) __function(static_cast<_Arguments&&>(__arguments)...);
}

namespace __cp {
template <class _T>
__CP_LIBRARY_DEVICE _T __decayed(_T);
}

// The same, and every thread gets its result.
template <class _Group, class _Function, class... _Arguments>
__CP_LIBRARY_DEVICE auto invoke_one_broadcast(const _Group& __group, _Function&& __function,
                                              _Arguments&&... __arguments)
    -> decltype(__cp::__decayed(__function(static_cast<_Arguments&&>(__arguments)...))) {
  decltype(__cp::__decayed(__function(static_cast<_Arguments&&>(__arguments)...))) __result{};
  if (__group.thread_rank() == 0) __result = __function(static_cast<_Arguments&&>(__arguments)...);
  return __group.shfl(__result, 0);
}

}  // namespace cooperative_groups
#endif
