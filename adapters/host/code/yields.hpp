// Pauses that only make a kernel faster.
#pragma once

#include "pauses.hpp"

namespace cp::host {

// In a loop that takes long strides, as a grid-stride loop does, it is neighbouring threads that touch
// neighbouring memory. So such a loop yields in each round, and computes its counters from %cp.round, the
// number of times in a row that this yield was resumed. The loop over threads is then the inner one.
void add_yields(ir::Function& kernel, Pauses& pauses);

}  // namespace cp::host
