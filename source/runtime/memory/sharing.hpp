// Memory that several processes map.
#pragma once

#include <memory>
#include <string>

#include "runtime/runtime.hpp"

namespace cp::runtime {

// What a context knows of an exportable or imported allocation.
struct Sharing {
  std::unique_ptr<SharedMemory> memory;
  std::string ticket;
  bool imported = false;
  bool remote = false;  // It lies on another device than the one that imported it.
};

void* allocate_exportable(Context& context, uint32_t device, size_t size, cp_access_flags_t policy);

}  // namespace cp::runtime
