// Estimates of which way to run a region is faster. A wrong one costs only time.
#pragma once

#include "targets/cpu/lockstep/shapes.hpp"

namespace cp::cpu::lockstep {

// Whether LLVM's vectoriser can be expected to do well. `masked` says that only some threads run the region.
bool suits_vectoriser(const Shapes& shapes, const llvm::Module& module, bool masked);

// How long LLVM takes to compile the region in lockstep, in the time that it takes for a vector instruction.
// The time grows faster than this does, and so does the stack that the code needs, so there is a limit.
size_t work_to_compile(const Shapes& shapes, const llvm::Module& module);
inline constexpr size_t most_work_to_compile = 5000;

// Whether lockstep would be several times as fast as one thread after another.
bool gains_much(const Shapes& shapes, const llvm::Module& module, int level);

// Whether the code only computes, with no loop, and neighbours along x access memory that lies side by side.
bool streams(const Shapes& shapes, const llvm::Module& module);

}  // namespace cp::cpu::lockstep
