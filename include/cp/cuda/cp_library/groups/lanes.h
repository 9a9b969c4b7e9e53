// Groups within one warp: tiles of up to 32 threads, and coalesced groups, which may have any of its lanes.
#pragma once
#pragma GCC system_header

#include "thread_group.h"

namespace cooperative_groups {
namespace __cp {

// What tiles and coalesced groups share. `_Self::__by_rank` turns a mask of lanes into a mask of ranks.
template <class _Self>
class __lane_group : public thread_group {
 public:
  __CP_LIBRARY_DEVICE __lane_group(unsigned __lane_mask, unsigned __s, unsigned __r)
      : thread_group(__lanes, __s, __r) {
    __mask = __lane_mask;
  }

  __CP_LIBRARY_DEVICE void sync() const { __syncwarp(__self().__members()); }
  __CP_LIBRARY_DEVICE unsigned meta_group_size() const { return __meta_size; }
  __CP_LIBRARY_DEVICE unsigned meta_group_rank() const { return __meta_rank; }

  __CP_LIBRARY_DEVICE int any(int __predicate) const {
    return __any_sync(__self().__members(), __predicate) != 0;
  }
  __CP_LIBRARY_DEVICE int all(int __predicate) const {
    return __all_sync(__self().__members(), __predicate) != 0;
  }
  __CP_LIBRARY_DEVICE unsigned ballot(int __predicate) const {
    return __self().__by_rank(__ballot_sync(__self().__members(), __predicate));
  }
  template <class _T>
  __CP_LIBRARY_DEVICE unsigned match_any(_T __value) const {
    return __self().__by_rank(__match_any_sync(__self().__members(), __value));
  }
  template <class _T>
  __CP_LIBRARY_DEVICE unsigned match_all(_T __value, int& __predicate) const {
    return __self().__by_rank(__match_all_sync(__self().__members(), __value, &__predicate));
  }

 private:
  __CP_LIBRARY_DEVICE const _Self& __self() const { return static_cast<const _Self&>(*this); }
};

// A tile's lanes and ranks follow from its size, so they are constants even in a function that is not
// inlined.
template <unsigned _Size>
class __warp_tile : public __lane_group<__warp_tile<_Size>> {
 public:
  __CP_LIBRARY_DEVICE __warp_tile() : __lane_group<__warp_tile>(__members(), _Size, thread_rank()) {}

  static __CP_LIBRARY_DEVICE constexpr unsigned num_threads() { return _Size; }
  static __CP_LIBRARY_DEVICE constexpr unsigned size() { return _Size; }
  static __CP_LIBRARY_DEVICE unsigned thread_rank() { return __rank_in_block() % _Size; }

  template <class _T>
  __CP_LIBRARY_DEVICE _T shfl(_T __value, int __source) const {
    return __shfl_sync(__members(), __value, __source, _Size);
  }
  template <class _T>
  __CP_LIBRARY_DEVICE _T shfl_up(_T __value, unsigned __delta) const {
    return __shfl_up_sync(__members(), __value, __delta, _Size);
  }
  template <class _T>
  __CP_LIBRARY_DEVICE _T shfl_down(_T __value, unsigned __delta) const {
    return __shfl_down_sync(__members(), __value, __delta, _Size);
  }
  template <class _T>
  __CP_LIBRARY_DEVICE _T shfl_xor(_T __value, unsigned __pattern) const {
    return __shfl_xor_sync(__members(), __value, __pattern, _Size);
  }

  static __CP_LIBRARY_DEVICE unsigned __members() { return __tile_mask(_Size); }
  static __CP_LIBRARY_DEVICE unsigned __by_rank(unsigned __some) {
    return (__some & __members()) >> (__cp_lane() & -_Size);
  }
};

}  // namespace __cp

class coalesced_group : public __cp::__lane_group<coalesced_group> {
 public:
  __CP_LIBRARY_DEVICE explicit coalesced_group(unsigned __lane_mask)
      : __lane_group(__lane_mask, __popc(__lane_mask), __popc(__lane_mask & ((1u << __cp_lane()) - 1))) {}

  __CP_LIBRARY_DEVICE unsigned num_threads() const { return __size; }
  __CP_LIBRARY_DEVICE unsigned size() const { return __size; }
  __CP_LIBRARY_DEVICE unsigned thread_rank() const { return __rank; }

  template <class _T>
  __CP_LIBRARY_DEVICE _T shfl(_T __value, unsigned __source) const {
    return __shfl_sync(__mask, __value, __lane_of(__source));
  }
  template <class _T>
  __CP_LIBRARY_DEVICE _T shfl_up(_T __value, unsigned __delta) const {
    return shfl(__value, __delta <= thread_rank() ? thread_rank() - __delta : thread_rank());
  }
  template <class _T>
  __CP_LIBRARY_DEVICE _T shfl_down(_T __value, unsigned __delta) const {
    return shfl(__value, __delta < size() - thread_rank() ? thread_rank() + __delta : thread_rank());
  }

  __CP_LIBRARY_DEVICE unsigned __members() const { return __mask; }

  // A binary search for the lane that has `__wanted` members below it.
  __CP_LIBRARY_DEVICE unsigned __lane_of(unsigned __wanted) const {
    if (__wanted == 0) return __ffs(__mask) - 1;
    if (__mask == ~0u) return __wanted;
    unsigned __found = 0;
#pragma unroll
    for (unsigned __step = 16; __step; __step /= 2) {
      if (unsigned(__popc(__mask << (32 - __found - __step))) <= __wanted) __found += __step;
    }
    return __found;
  }

  __CP_LIBRARY_DEVICE unsigned __by_rank(unsigned __some) const {
    if (__mask == ~0u) return __some;
    unsigned __ranks = 0;
    for (unsigned __rest = __mask, __bit = 1; __rest; __rest &= __rest - 1, __bit *= 2) {
      if (__some & __rest & -__rest) __ranks |= __bit;
    }
    return __ranks;
  }
};

__CP_LIBRARY_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

}  // namespace cooperative_groups
