// The loops that run one region for a block. Each function gives the body of a function that has
// context.hpp's values, and returns the threads' least state if they record their states.
#pragma once

#include <optional>

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// Which threads run a region.
struct Selection {
  std::optional<int32_t> due;  // The state that they have in %cp.paused. Empty if all run it.
  bool records_states;         // Whether each thread's new state goes there.
};

struct RegionLoop {
  std::string call;  // Of the function that has the region's code.
  // Whether a row goes on through %cp.blocks blocks, as if they were one. Memory is then read in long runs,
  // which the processor fetches ahead. It needs code that uses_only_global_x(), and has no pause.
  bool across_blocks = false;
};

// So that what one row has read is still in the cache for the next.
inline constexpr uint32_t most_blocks_in_a_row = 64;

// Whether a region uses no shared memory, and its x indices only in blockIdx.x * blockDim.x + threadIdx.x.
bool uses_only_global_x(const llvm::Function& thread);

enum class Vectorising { forbidden, if_provably_safe, safe };

// The call is for one thread. `shares_state` is add_thread_loops()'s.
std::string for_each_thread(llvm::Module& module, const RegionLoop& loop, const Selection& selection,
                            Vectorising vectorising, bool shares_state);

// The call is for `lanes` threads of a row of %cp.length, from %cp.first.x. That is thread %cp.first.item of
// the block.
std::string for_each_piece(llvm::Module& module, const RegionLoop& loop, int lanes);

// The call is for the warp that starts with thread %cp.first.item.
std::string for_each_warp(llvm::Module& module, const std::string& call);

}  // namespace cp::cpu
