// What generated code and the code that runs it agree on.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cp::cpu {

struct BlockState {
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  std::array<uint32_t, 3> block_id;
  std::array<uint32_t, 3> thread_id;  // Kept up to date only for functions that could not be inlined.
  // One call runs the blocks from block_id[0] up to end_x, which the runtime may lower while a block polls.
  uint32_t end_x;
  void* static_shared;
  void* dynamic_shared;
  void* private_memory;  // Holds what the block's threads keep across pauses.
};

using EntryFunction = void(const void* arguments, BlockState* state);

inline constexpr std::string_view entry_prefix = "cp.entry.";

// The alignment of BlockState's three memories. Private memory is sized for a multiple of this many threads.
inline constexpr uint32_t memory_alignment = 128;

// What a paused thread waits for. Where threads wait for different things, the first listed is served first.
enum class Wait : int32_t {
  yield,    // The next round of a strided loop.
  warp,     // The other lanes that its warp function names.
  turn,     // The threads that are at an earlier place in the kernel, until they have caught up.
  poll,     // A chance for all other threads to run, since one may write what this one keeps reading.
  barrier,  // All threads of the block.
};

// A paused thread's state is one number: what it waits for, and the region of code where it goes on. So the
// least state of a block tells what to do next.
inline constexpr int32_t region_limit = 1 << 24;
inline constexpr int32_t finished = INT32_MAX;  // The state of a thread that has returned.

constexpr int32_t state_of(Wait wait, int32_t region = 0) {
  return static_cast<int32_t>(wait) * region_limit + region;
}

// What the lanes that meet in a warp function compute from their values.
enum class WarpOperation : uint32_t {
  none,
  shuffle,
  wide_shuffle,
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  match,   // The lanes whose wide value equals the thread's own.
  active,  // The lanes that are at the same place. It has no mask, and waits for no one.
};

// A thread's `request` is one word, since each store is slow in a loop with inactive threads. It packs a
// shuffle's source lane (the low five bits), a flag for a mask of all lanes, and the operation.
inline constexpr uint32_t request_full_mask = 32;
inline constexpr uint32_t request_operation_unit = 64;

// A few more threads than a block can have, so that the per-thread arrays fall into different cache sets.
inline constexpr uint32_t thread_array_size = 1024 + 16;

// How long a warp's lanes have been held back because others poll earlier in the kernel. See schedule().
struct Hold {
  int32_t state;   // The state of the held lanes that are furthest on, or 0 if none is held.
  uint32_t times;  // How often they were held.
  int64_t since;   // In nanoseconds of processor time.
};

// The threads of one block, while they are paused. A warp function's result replaces the thread's value.
struct PausedThreads {
  template <class Element>
  using Each = std::array<Element, thread_array_size>;

  Each<int32_t> state;
  Each<uint32_t> request;
  Each<uint32_t> mask;
  Each<uint32_t> value;
  Each<uint64_t> wide_value;
  std::array<Hold, thread_array_size / 32> holds;  // One for each warp. They start as zeros.
};

// The symbols of the runtime's functions that generated code calls. load() binds them.
inline constexpr std::string_view fault_symbol = "__cp_fault";
inline constexpr std::string_view state_symbol = "__cp_state";
inline constexpr std::string_view yield_symbol = "__cp_yield";
inline constexpr std::string_view print_symbol = "vprintf";
inline constexpr std::string_view schedule_symbol = "__cp_schedule";
inline constexpr std::string_view exchange_symbol = "__cp_exchange";
// Only in code for fibers. The first is a pause, which has a number within its function. The second adds to
// the numbers of the thread's later pauses, before a call, and takes that back after it.
inline constexpr std::string_view pause_symbol = "__cp_pause";
inline constexpr std::string_view descend_symbol = "__cp_descend";

}  // namespace cp::cpu
