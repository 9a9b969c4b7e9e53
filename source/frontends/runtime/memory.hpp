// The program's allocations.
#pragma once

#include "frontends/runtime/machine.hpp"

namespace cp::runtime_api {

struct Pool;

struct Allocation {
  cp_memory_kind_t kind;
  int device;  // The one that was current.
  size_t size;
  unsigned flags = 0;
  std::shared_ptr<Pool> pool;  // If it is from one.
  // If a capture made it, the graphs share its memory. Each of their launches allocates it again, at this
  // address.
  std::shared_ptr<void> of_graphs;
};

void remember(void* pointer, Allocation allocation);
// Takes a device or managed allocation out of the table. Its memory is the caller's to free, unless it is of
// graphs.
Allocation take_allocation(void* pointer);
// Frees what was allocated while the device was current.
void reset_memory(const Device& device);

inline cp_memory_kind_t kind_of(const void* pointer) {
  return fetch<cp_memory_info_t>(cpMemGetInfo, context(), pointer).kind;
}

// In textures.cpp. Frees the device's arrays.
void reset_arrays(const Device& device);

// In pools.cpp.
void note_freed(const Allocation& allocation);
// The memory of a captured allocation at this address, while any graph has it. Otherwise null.
std::shared_ptr<void> memory_of_graphs(void* pointer);

}  // namespace cp::runtime_api
