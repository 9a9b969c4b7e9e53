// Cuts a kernel at its barriers. A region is the code that one thread runs from the start, or from a barrier,
// to the next barrier or the end.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "context.hpp"

namespace cp::host {

inline constexpr int32_t finished = INT32_MAX;  // The region after the last.

// The bodies read the kernel's parameters, the values of context.hpp, the slots, and
//   %cp.item     the thread's number in its block,
//   %cp.private  memory with private_bytes for each of %cp.threads threads.
// They return the number of the region that comes next.
struct Regions {
  struct Slot {
    std::string name;
    std::string type;
    bool uniform = false;  // Otherwise it has an element for each thread.
  };
  std::vector<std::string> bodies;
  // If every thread takes the same way through the barriers: for each region, the part that is the same for
  // all of them. It runs once, after them, to update the uniform slots and choose the next region.
  std::vector<std::string> steps;
  std::vector<Slot> slots;     // Values that cross a barrier and cannot be computed again.
  uint64_t private_bytes = 0;  // For each thread.
  bool uses_stack = false;     // Every thread has its local arrays at the same address.
};

Regions cut_into_regions(ir::Function kernel, const ir::Module& module);

}  // namespace cp::host
