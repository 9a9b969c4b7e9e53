// The managed memory that libcp has allocated from one driver.
//
// On a discrete GPU, Intel's driver keeps two copies of a shared allocation. It moves the whole allocation to
// the device when it is given a command, not when that command runs, and back as soon as the host touches it.
// What the host does in between is lost, or the command's results are.
#pragma once

#include <map>
#include <mutex>

#include "level_zero/driver.hpp"

namespace cp::level_zero {

// How a driver's managed memory is kept.
enum class Placement {
  host,             // In pinned memory, which never moves.
  coherent,         // In shared allocations that the host and kernels may use at the same time.
  moved_by_command  // In shared allocations that move as described above.
};

class ManagedMemory {
 public:
  // The memory is freed when the last holder of the returned pointer lets go.
  using Allocation = std::shared_ptr<char>;

  void add(ze_context_handle_t context, void* pointer, size_t size);
  Allocation remove(void* pointer);
  bool contains(const void* pointer) const;
  std::vector<Allocation> all_of(ze_context_handle_t context) const;

 private:
  struct Entry {
    ze_context_handle_t context;
    size_t size;
    Allocation allocation;
  };

  mutable std::mutex mutex_;
  std::map<uintptr_t, Entry> entries_;
};

}  // namespace cp::level_zero
