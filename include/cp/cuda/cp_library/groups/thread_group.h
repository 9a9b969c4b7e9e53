// thread_group, which can stand for any group, and the barriers that groups are built on.
#pragma once
#pragma GCC system_header

#include "../common.h"

namespace cooperative_groups {
namespace __cp {

typedef unsigned long long __count;

__CP_LIBRARY_DEVICE unsigned __block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__CP_LIBRARY_DEVICE unsigned __rank_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__CP_LIBRARY_DEVICE __count __grid_blocks() { return __count(gridDim.x) * (gridDim.y * gridDim.z); }
__CP_LIBRARY_DEVICE __count __rank_of_block() {
  return blockIdx.x + __count(gridDim.x) * (blockIdx.y + gridDim.y * blockIdx.z);
}

// The lanes of the caller's tile, where a warp is cut into tiles of `__size`.
__CP_LIBRARY_DEVICE unsigned __tile_mask(unsigned __size) {
  return __size >= 32 ? ~0u : ((1u << __size) - 1) << (__cp_lane() & -__size);
}

// A barrier that has no instruction is a counter, whose top bit flips each time that everyone has arrived.
// Each arrival adds 1, and the first member's adds the rest of 2^31, so the counter is ready for the next
// use.
__CP_LIBRARY_DEVICE unsigned __arrive(unsigned* __counter, bool __first, unsigned __members) {
  return atomicAdd(__counter, __first ? 0x80000001u - __members : 1u);
}
__CP_LIBRARY_DEVICE bool __is_open(volatile unsigned* __counter, unsigned __at_arrival) {
  return int(*__counter ^ __at_arrival) < 0;
}

// The barrier of a tile of several warps. `__counter` is in shared memory. The wait is a loop of votes
// because a device that emulates warps lets other warps run only at a warp function.
__CP_LIBRARY_DEVICE void __sync_warps(unsigned* __counter, unsigned __size) {
  __threadfence_block();
  __syncwarp();
  const bool __leads = __cp_lane() == 0;
  const unsigned __at_arrival =
      __leads ? __arrive(__counter, __rank_in_block() % __size == 0, __size / 32) : 0;
  while (!__any_sync(~0u, __leads && __is_open(__counter, __at_arrival))) continue;
  __threadfence_block();
}

// Launches that run at the same time must not share a counter. Only an NVIDIA GPU tells a kernel which launch
// it is in; elsewhere they must take turns.
__CP_LIBRARY_DEVICE unsigned* __grid_counter() {
#ifdef __CP_NVIDIA__
  static unsigned __counters[1024];
  return &__counters[unsigned(__nvvm_read_ptx_sreg_gridid()) % 1024];
#else
  static unsigned __counter;
  return &__counter;
#endif
}

__CP_LIBRARY_DEVICE unsigned __arrive_in_grid() {
  __syncthreads();
  if (__rank_in_block() != 0) return 0;
  __threadfence();
  return __arrive(__grid_counter(), __rank_of_block() == 0, __grid_blocks());
}
__CP_LIBRARY_DEVICE void __await_grid(unsigned __at_arrival) {
  if (__rank_in_block() == 0) {
    while (!__is_open(__grid_counter(), __at_arrival)) continue;
    __threadfence();
  }
  __syncthreads();
}

}  // namespace __cp

// The other groups derive from this class and add no data, so a copy of one still does the same. They hide
// its functions with ones that need not look at the kind.
class thread_group {
 public:
  __CP_LIBRARY_DEVICE unsigned long long num_threads() const { return __size; }
  __CP_LIBRARY_DEVICE unsigned long long size() const { return __size; }
  __CP_LIBRARY_DEVICE unsigned long long thread_rank() const { return __rank; }

  __CP_LIBRARY_DEVICE void sync() const {
    switch (__kind) {
      case __lanes:
        return __syncwarp(__mask);
      case __warps:
        return __cp::__sync_warps(__counter, __size);
      case __block:
        return __syncthreads();
      case __grid:
        return __cp::__await_grid(__cp::__arrive_in_grid());
    }
  }

  enum _Kind { __lanes, __warps, __block, __grid };
  __CP_LIBRARY_DEVICE thread_group(_Kind __k, __cp::__count __s, __cp::__count __r)
      : __kind(__k), __size(__s), __rank(__r) {}

  _Kind __kind;
  __cp::__count __size, __rank;
  unsigned __mask = ~0u;                      // The group's lanes in the caller's warp.
  unsigned* __counter = nullptr;              // The barrier of a tile of several warps.
  unsigned __meta_size = 1, __meta_rank = 0;  // How many groups its parent was cut into, and which this is.
};

template <class _Group>
__CP_LIBRARY_DEVICE void sync(const _Group& __group) {
  __group.sync();
}
template <class _Group>
__CP_LIBRARY_DEVICE void synchronize(const _Group& __group) {
  __group.sync();
}
template <class _Group>
__CP_LIBRARY_DEVICE auto thread_rank(const _Group& __group) -> decltype(__group.thread_rank()) {
  return __group.thread_rank();
}
template <class _Group>
__CP_LIBRARY_DEVICE auto group_size(const _Group& __group) -> decltype(__group.size()) {
  return __group.size();
}

}  // namespace cooperative_groups
