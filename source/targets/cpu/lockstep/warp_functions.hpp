// Shuffles, reductions and matches, as operations on the vectors of a warp.
#pragma once

#include "targets/cpu/lockstep/values.hpp"

namespace cp::cpu::lockstep {

// Carries out a warp function's mark (pauses.hpp) that has a result, for the lanes that are active. It gives
// a scalar if the result is uniform, and otherwise a vector.
std::string run_warp_function(const llvm::Instruction& mark, Values& values);

// The mask of all the lanes that an active lane names in `named`.
std::string lanes_named(const llvm::Value& named, Values& values);

}  // namespace cp::cpu::lockstep
