// Estimates of which way to run a region is faster. A wrong one costs only time.
#pragma once

#include "targets/cpu/lockstep/shapes.hpp"

namespace cp::cpu::lockstep {

// Whether LLVM's vectoriser can be expected to do well. `masked` says that only some threads run the region.
bool suits_vectoriser(const Shapes& shapes, const llvm::Module& module, bool masked);

// Whether lockstep would be several times as fast as one thread after another.
bool gains_much(const Shapes& shapes, const llvm::Module& module, int level);

// Whether the code only computes, with no loop, and neighbours along x access memory that lies side by side.
bool streams(const Shapes& shapes, const llvm::Module& module);

}  // namespace cp::cpu::lockstep
