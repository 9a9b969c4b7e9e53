// Cuts a kernel at its pauses. A region is the code that one thread runs from the start, or from a pause, to
// the next pause or the end.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "context.hpp"

namespace cp::host {

inline constexpr int32_t finished = INT32_MAX;  // The region after the last.

// Its code reads the kernel's parameters, the values of context.hpp, the slots, and
//   %cp.item     the thread's number in its block,
//   %cp.round    see add_yields,
//   %cp.private  memory with private_bytes for each of %cp.threads threads.
// It returns the number of the region that comes next.
struct Region {
  std::string body;
  std::set<size_t> next;     // What the body may return, other than `finished`.
  bool independent = false;  // It has no atomic, volatile or hidden access, so threads may run side by side.
  bool follows_yield = false;
  // If the threads are in step, for a region that follows no yield: the part of the way to the next barrier
  // that is the same for all of them. It runs once, after them, to update the uniform slots and choose that
  // barrier.
  std::string step;
  std::set<size_t> after_step;
};

struct Regions {
  struct Slot {
    std::string name;
    std::string type;
    bool uniform = false;  // Otherwise it has an element for each thread.
  };
  std::vector<Region> list;    // In the order of Pauses::labels.
  bool in_step = false;        // Every thread of a block takes the same way through the barriers.
  std::vector<Slot> slots;     // Values that cross a pause and cannot be computed again.
  uint64_t private_bytes = 0;  // For each thread.
};

Regions cut_into_regions(ir::Function kernel, const ir::Module& module);

}  // namespace cp::host
