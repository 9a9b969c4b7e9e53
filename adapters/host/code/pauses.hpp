// The places where a thread stops so that the others of its block can run. Each starts a basic block.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "merge.hpp"

namespace cp::host {

struct Pauses {
  // The kernel's entry, the yields, the warps' barriers, the block's barriers. Where threads wait at several,
  // the first is resumed first.
  std::vector<std::string> labels;
  size_t yields = 0;
  // The phis that a thread may define after its last barrier and before a yield.
  std::set<std::string, std::less<>> unsettled;

  bool is_yield(size_t pause) const { return pause >= 1 && pause <= yields; }
};

Pauses split_at_barriers(ir::Function& kernel);

// In a loop that takes long strides, as a grid-stride loop does, it is neighbouring threads that touch
// neighbouring memory. So such a loop yields in each round, and computes its counters from %cp.round, the
// number of times in a row that this yield was resumed. The loop over threads is then the inner one.
void add_yields(ir::Function& kernel, Pauses& pauses);

}  // namespace cp::host
