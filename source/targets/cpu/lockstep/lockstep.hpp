// Runs a region for a group of threads at once, as a GPU does: each value is a vector with a lane for each
// thread, and a mask says which lanes are active. Loops and branches need no help from LLVM's vectoriser, and
// a shuffle is a permutation of registers.
#pragma once

#include "targets/cpu/lockstep/shapes.hpp"
#include "targets/cpu/region_loops.hpp"

namespace cp::cpu::lockstep {

// The lowest x86_level() that has the masked accesses and permutations.
inline constexpr int lowest_level = 3;

// A function with a region's code (regions.hpp), ready for Shapes.
llvm::Function as_function(const std::string& region);

// The body of a function that runs the code for one group, in a loop of region_loops.hpp. It returns the
// group's least state if it records states. The code must be such that Shapes::can_run_in_step().
std::string for_one_group(const Shapes& shapes, llvm::Module& module, int level, const Selection& selection);

}  // namespace cp::cpu::lockstep
