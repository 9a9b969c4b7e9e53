// thread_block_tile, and the functions that cut a group into smaller ones.
#pragma once
#pragma GCC system_header

#include "block_and_grid.h"
#include "lanes.h"
#include "warps.h"

namespace cooperative_groups {

template <unsigned _Size, class _Parent = void>
class thread_block_tile : public __cp_library::__choose<(_Size <= 32), __cp::__warp_tile<_Size>,
                                                        __cp::__wide_tile<_Size>>::__type {
  static_assert(_Size > 0 && _Size <= 1024 && (_Size & (_Size - 1)) == 0,
                "a tile's size must be a power of two, up to 1024");

 public:
  __CP_LIBRARY_DEVICE thread_block_tile(unsigned __tiles, unsigned __which) {
    this->__meta_size = __tiles;
    this->__meta_rank = __which;
  }
  template <class _Other>
  __CP_LIBRARY_DEVICE thread_block_tile(const thread_block_tile<_Size, _Other>& __other)
      : thread_block_tile(__other.__meta_size, __other.__meta_rank) {}
};

__CP_LIBRARY_DEVICE thread_block_tile<1> this_thread() { return {1, 0}; }

namespace __cp {
// The most threads that a tile of such a parent may have.
template <class _Parent>
struct __largest_tile {
  enum : unsigned { __value = 0 };
};
template <>
struct __largest_tile<thread_block> {
  enum : unsigned { __value = 1024 };
};
template <unsigned _Size, class _Parent>
struct __largest_tile<thread_block_tile<_Size, _Parent>> {
  enum : unsigned { __value = _Size };
};
}  // namespace __cp

template <unsigned _Size, class _Parent>
__CP_LIBRARY_DEVICE thread_block_tile<_Size, _Parent> tiled_partition(const _Parent& __parent) {
  static_assert(_Size <= __cp::__largest_tile<_Parent>::__value,
                "a tile is cut from a thread_block or from a larger tile");
  if constexpr (_Size > 32 &&
                _Size < __cp::__largest_tile<_Parent>::__value + __is_same(_Parent, thread_block)) {
    __cp::__wide_tile<_Size>::__prepare(__parent);
  }
  return {(__parent.size() + _Size - 1) / _Size, __parent.thread_rank() / _Size};
}

// A size that is known only at run time must be a power of two, up to 32.
__CP_LIBRARY_DEVICE coalesced_group tiled_partition(const thread_group& __parent, unsigned __size) {
  if (__size == 0 || __size > 32 || (__size & (__size - 1))) __trap();
  unsigned __mask = __cp::__tile_mask(__size);
  if (__parent.__kind == thread_group::__lanes) {
    const coalesced_group __whole(__parent.__mask);
    const unsigned __first = __whole.thread_rank() & -__size;
    __mask = __whole.__mask & ~0u << __whole.__lane_of(__first);
    if (__first + __size < __whole.size()) __mask &= ~(~0u << __whole.__lane_of(__first + __size));
  }
  coalesced_group __tile(__mask);
  __tile.__meta_size = (__parent.size() + __size - 1) / __size;
  __tile.__meta_rank = __parent.thread_rank() / __size;
  return __tile;
}

template <class _Self>
__CP_LIBRARY_DEVICE coalesced_group binary_partition(const __cp::__lane_group<_Self>& __parent,
                                                     bool __predicate) {
  const unsigned __yes = __ballot_sync(__parent.__mask, __predicate) & __parent.__mask;
  coalesced_group __part(__predicate ? __yes : __parent.__mask & ~__yes);
  if (__part.__mask != __parent.__mask) {
    __part.__meta_size = 2;
    __part.__meta_rank = __predicate;
  }
  return __part;
}

// The parts are numbered in the order of their first lanes.
template <class _Self, class _Label>
__CP_LIBRARY_DEVICE coalesced_group labeled_partition(const __cp::__lane_group<_Self>& __parent,
                                                      _Label __label) {
  coalesced_group __part(__match_any_sync(__parent.__mask, (unsigned long long)__label));
  const unsigned __leaders = __ballot_sync(__parent.__mask, __part.thread_rank() == 0) & __parent.__mask;
  __part.__meta_size = __popc(__leaders);
  __part.__meta_rank = __popc(__leaders & ((1u << __part.__lane_of(0)) - 1));
  return __part;
}

}  // namespace cooperative_groups
