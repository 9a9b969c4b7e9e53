// Cuts a kernel at its pauses. A region is the code that one thread runs from the start, or from a pause, to
// the next pause or the end.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "targets/cpu/context.hpp"
#include "targets/cpu/pauses.hpp"

namespace cp::cpu {

// How the names of a region's own values start. An alloca with such a name is a variable, not a thread's
// array.
inline constexpr std::string_view cell_prefix = "%cp.t.";

// A region's basic blocks, as IR. They read the kernel's parameters, context.hpp's values, their slots, and
//   %cp.item     the thread's number in its block,
//   %cp.round    see add_yields,
//   %cp.paused   the block's PausedThreads,
//   %cp.private  memory with private_bytes for each of %cp.threads threads.
// They return the thread's new state: `finished`, or that of the pause where they stopped.
struct RegionCode {
  std::string text;
  std::set<size_t> next;     // The regions that may follow.
  std::set<size_t> slots;    // The indices in Regions::slots of those that it uses.
  bool independent = false;  // No atomic, volatile access or call of kernel code: threads may be vectorised.
};

struct Region {
  Pause pause;  // Where it starts.
  RegionCode body;
  // Only if all threads enter the region together: the code up to the next such region that is the same for
  // every thread. It runs once, after the threads, to update the uniform slots and choose that region.
  RegionCode step;
};

struct Regions {
  struct Slot {
    std::string name;
    std::string type;
    bool uniform = false;  // One value for the whole block; otherwise one for each thread.
  };
  std::vector<Region> list;    // In the order of the pauses.
  bool in_step = false;        // Every thread of a block takes the same way through the block's barriers.
  std::vector<Slot> slots;     // Values that cross a pause and cannot be computed again.
  uint64_t private_bytes = 0;  // For each thread.
};

Regions cut_into_regions(llvm::Function kernel, const llvm::Module& module);

// The same for a kernel that runs in lockstep, or nothing if it does not suit that. The body of a region
// whose pause starts_lockstep() goes on through later pauses, as far as passing_mark allows.
std::optional<Regions> cut_for_lockstep(llvm::Function kernel, const llvm::Module& module);

}  // namespace cp::cpu
