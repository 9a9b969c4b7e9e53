// Tiles of several warps. Their threads exchange values in shared memory.
#pragma once
#pragma GCC system_header

#include "thread_group.h"

namespace cooperative_groups {
namespace __cp {

template <unsigned _Size>
class __wide_tile : public thread_group {
 public:
  __CP_LIBRARY_DEVICE __wide_tile() : thread_group(__warps, _Size, thread_rank()) { __counter = __barrier(); }

  static __CP_LIBRARY_DEVICE constexpr unsigned num_threads() { return _Size; }
  static __CP_LIBRARY_DEVICE constexpr unsigned size() { return _Size; }
  static __CP_LIBRARY_DEVICE unsigned thread_rank() { return __rank_in_block() % _Size; }
  __CP_LIBRARY_DEVICE unsigned meta_group_size() const { return __meta_size; }
  __CP_LIBRARY_DEVICE unsigned meta_group_rank() const { return __meta_rank; }

  static __CP_LIBRARY_DEVICE void sync() { __sync_warps(__barrier(), _Size); }

  static __CP_LIBRARY_DEVICE int any(int __predicate) {
    const int __in_warp = __any_sync(~0u, __predicate);
    return __any_sync(~0u, __from_warp(__in_warp, 0, __cp_lane() % (_Size / 32))) != 0;
  }
  static __CP_LIBRARY_DEVICE int all(int __predicate) { return !any(!__predicate); }

  // As in CUDA, all threads must name the same source.
  template <class _T>
  static __CP_LIBRARY_DEVICE _T shfl(_T __value, unsigned __source) {
    return __from_warp(__value, __source % 32, __source % _Size / 32);
  }

  // Lane `__giver` of each warp offers its value, and the caller takes that of the tile's warp `__source`.
  template <class _T>
  static __CP_LIBRARY_DEVICE _T __from_warp(_T __value, unsigned __giver, unsigned __source) {
    __shared__ unsigned __slots[32][(sizeof(_T) + 3) / 4];
    const unsigned __first = (__rank_in_block() - thread_rank()) / 32;
    if (__cp_lane() == __giver) __builtin_memcpy(__slots[__rank_in_block() / 32], &__value, sizeof __value);
    sync();
    __builtin_memcpy((void*)&__value, __slots[__first + __source], sizeof __value);
    sync();
    return __value;
  }

  // Shared memory starts with any contents, so the parent group clears the counters.
  template <class _Parent>
  static __CP_LIBRARY_DEVICE void __prepare(const _Parent& __parent) {
    __parent.sync();
    if (thread_rank() == 0) *__barrier() = 0;
    __parent.sync();
  }

 private:
  static __CP_LIBRARY_DEVICE unsigned* __barrier() {
    __shared__ unsigned __counters[1024 / _Size];
    return &__counters[__rank_in_block() / _Size];
  }
};

}  // namespace __cp
}  // namespace cooperative_groups
