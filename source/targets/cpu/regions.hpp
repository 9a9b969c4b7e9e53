// Cuts a kernel at its pauses. A region is the code that one thread runs from the start, or from a pause, to
// the next pause or the end.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "targets/cpu/context.hpp"
#include "targets/cpu/pauses.hpp"

namespace cp::cpu {

// The blocks of a function. They read the kernel's parameters, the values of context.hpp, their slots, and
//   %cp.item     the thread's number in its block,
//   %cp.round    see add_yields,
//   %cp.paused   the block's PausedThreads,
//   %cp.private  memory with private_bytes for each of %cp.threads threads.
// They return the thread's new state: `finished`, or that of the pause where they stopped.
struct RegionCode {
  std::string text;
  std::set<size_t> next;     // The regions that may follow.
  std::set<size_t> slots;    // Those that it uses.
  bool independent = false;  // It has no atomic, volatile or hidden access, so threads may run side by side.
};

struct Region {
  Pause pause;  // Where it starts.
  RegionCode body;
  // Only for a region that all threads enter together: the part of the way to the next such region that is
  // the same for all of them. It runs once, after them, to update the uniform slots and choose that region.
  RegionCode step;
};

struct Regions {
  struct Slot {
    std::string name;
    std::string type;
    bool uniform = false;  // Otherwise it has an element for each thread.
  };
  std::vector<Region> list;    // In the order of the pauses.
  bool in_step = false;        // Every thread of a block takes the same way through the block's barriers.
  std::vector<Slot> slots;     // Values that cross a pause and cannot be computed again.
  uint64_t private_bytes = 0;  // For each thread.
};

Regions cut_into_regions(llvm::Function kernel, const llvm::Module& module);

}  // namespace cp::cpu
