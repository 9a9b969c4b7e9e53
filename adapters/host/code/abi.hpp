// What generated code and the code that runs it agree on.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cp::host {

struct BlockState {
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  std::array<uint32_t, 3> block_id;
  std::array<uint32_t, 3> thread_id;  // Kept up to date only for functions that could not be inlined.
  uint32_t end_x;                     // One call runs the blocks from block_id[0] up to this.
  void* static_shared;
  void* dynamic_shared;
  void* private_memory;  // What the block's threads keep across barriers.
};

using EntryFunction = void(const void* arguments, BlockState* state);

inline constexpr std::string_view entry_prefix = "cp.entry.";

// The alignment of each of the three memories. Private memory is sized for a multiple of this many threads.
inline constexpr uint32_t memory_alignment = 128;

// Functions that the loader binds.
inline constexpr std::string_view fault_symbol = "__cp_fault";
inline constexpr std::string_view state_symbol = "__cp_state";
inline constexpr std::string_view yield_symbol = "__cp_yield";
inline constexpr std::string_view print_symbol = "vprintf";

}  // namespace cp::host
