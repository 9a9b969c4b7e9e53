// Yields: pauses that are not needed for correctness, but let a strided loop be vectorised across threads.
#pragma once

#include "targets/cpu/pauses.hpp"

namespace cp::cpu {

// In a loop that takes long strides, as a grid-stride loop does, it is neighbouring threads that touch
// neighbouring memory. So such a loop yields in each round, and computes its counters from %cp.round, the
// number of times in a row that this yield was resumed. The loop over threads is then the inner one.
void add_yields(llvm::Function& kernel, Pauses& pauses);

}  // namespace cp::cpu
