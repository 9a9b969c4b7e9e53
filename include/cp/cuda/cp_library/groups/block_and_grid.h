// The groups that a launch makes: a block, and the whole grid.
#pragma once
#pragma GCC system_header

#include "thread_group.h"

namespace cooperative_groups {

class thread_block : public thread_group {
 public:
  __CP_LIBRARY_DEVICE thread_block() : thread_group(__block, size(), thread_rank()) {}

  static __CP_LIBRARY_DEVICE void sync() { __syncthreads(); }
  static __CP_LIBRARY_DEVICE unsigned num_threads() { return __cp::__block_size(); }
  static __CP_LIBRARY_DEVICE unsigned size() { return __cp::__block_size(); }
  static __CP_LIBRARY_DEVICE unsigned thread_rank() { return __cp::__rank_in_block(); }
  static __CP_LIBRARY_DEVICE dim3 thread_index() { return threadIdx; }
  static __CP_LIBRARY_DEVICE dim3 group_index() { return blockIdx; }
  static __CP_LIBRARY_DEVICE dim3 dim_threads() { return blockDim; }
  static __CP_LIBRARY_DEVICE dim3 group_dim() { return blockDim; }

  // The block's barrier has no separate arrival, so the wait does both.
  struct arrival_token {};
  static __CP_LIBRARY_DEVICE arrival_token barrier_arrive() { return {}; }
  static __CP_LIBRARY_DEVICE void barrier_wait(arrival_token&&) { __syncthreads(); }
};

// CUDA before sm_80 keeps the state of large tiles here. Ours have shared variables of their own.
template <unsigned _MaxBlockSize = 1024>
struct block_tile_memory {};

__CP_LIBRARY_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned _MaxBlockSize>
__CP_LIBRARY_DEVICE thread_block this_thread_block(block_tile_memory<_MaxBlockSize>&) {
  return {};
}

class grid_group : public thread_group {
 public:
  __CP_LIBRARY_DEVICE grid_group() : thread_group(__grid, size(), thread_rank()) {}

  // The barrier needs nothing from the launch, except that all its blocks run at once.
  static __CP_LIBRARY_DEVICE bool is_valid() { return true; }
  static __CP_LIBRARY_DEVICE void sync() { barrier_wait(barrier_arrive()); }

  typedef unsigned arrival_token;
  static __CP_LIBRARY_DEVICE arrival_token barrier_arrive() { return __cp::__arrive_in_grid(); }
  static __CP_LIBRARY_DEVICE void barrier_wait(arrival_token&& __token) { __cp::__await_grid(__token); }

  static __CP_LIBRARY_DEVICE unsigned long long num_blocks() { return __cp::__grid_blocks(); }
  static __CP_LIBRARY_DEVICE unsigned long long block_rank() { return __cp::__rank_of_block(); }
  static __CP_LIBRARY_DEVICE unsigned long long num_threads() { return num_blocks() * __cp::__block_size(); }
  static __CP_LIBRARY_DEVICE unsigned long long size() { return num_threads(); }
  static __CP_LIBRARY_DEVICE unsigned long long thread_rank() {
    return block_rank() * __cp::__block_size() + __cp::__rank_in_block();
  }
  static __CP_LIBRARY_DEVICE dim3 block_index() { return blockIdx; }
  static __CP_LIBRARY_DEVICE dim3 dim_blocks() { return gridDim; }
  static __CP_LIBRARY_DEVICE dim3 group_dim() { return gridDim; }
  static __CP_LIBRARY_DEVICE dim3 dim_threads() {
    return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
  }
  static __CP_LIBRARY_DEVICE dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
  }
};

__CP_LIBRARY_DEVICE grid_group this_grid() { return {}; }

}  // namespace cooperative_groups
