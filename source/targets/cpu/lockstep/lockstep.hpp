// Runs a region a warp at a time, as a GPU does: each value is a vector of 32 lanes, and a mask says which
// are active. A shuffle is then a permutation of registers, and needs no pause.
#pragma once

#include <optional>

#include "ir/llvm/ir.hpp"

namespace cp::cpu::lockstep {

// The lowest x86_level() that has the masked accesses and permutations.
inline constexpr int lowest_level = 3;

struct Options {
  int level;
  std::optional<int32_t> due;  // The state of the threads that run the region. Empty if all do.
  bool records_states;         // Whether each thread's new state goes into %cp.paused.
};

// Turns `thread`, a function with a region's code (regions.hpp), into the body of a function for one warp.
// Instead of the thread's indices, that has the parameter `i32 %cp.first.item`, the number of the warp's
// first thread. It returns the warp's least state if it records states. Empty if the code cannot run in step.
std::optional<std::string> for_one_warp(llvm::Function thread, llvm::Module& module, const Options& options);

// The body of a function that makes `call` for each warp, and returns the least of its results.
std::string for_each_warp(const std::string& call);

}  // namespace cp::cpu::lockstep
