// The indices of a group's threads, as vectors.
#pragma once

#include "targets/cpu/lockstep/memory.hpp"

namespace cp::cpu::lockstep {

struct Indices {
  std::string all;                       // The mask of the lanes that the block has threads for.
  std::map<std::string, Series> series;  // For each index that varies.
};

// Defines %cp.item and those of the thread's indices that vary, from the values that region_loops.hpp gives.
Indices define_indices(Writer& out, Group group);

}  // namespace cp::cpu::lockstep
