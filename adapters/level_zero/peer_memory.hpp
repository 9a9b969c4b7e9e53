// Keeps each device's memory mapped for its peers.
//
// The driver maps a peer's allocation only when a command names it. A kernel may also find a pointer in a
// struct or a table, so libcp maps all of its own allocations beforehand.
#pragma once

#include <map>
#include <mutex>

#include "level_zero/driver.hpp"

namespace cp::level_zero {

// For the context that a driver's devices share. Freeing an allocation unmaps it.
class PeerMemory {
 public:
  // Maps the owner's allocations for `user`, also later ones. False if the driver cannot do that.
  bool connect(ze_context_handle_t context, ze_device_handle_t user, ze_device_handle_t owner);

  void add(ze_context_handle_t context, ze_device_handle_t owner, void* pointer, size_t size);
  void remove(ze_device_handle_t owner, void* pointer);

 private:
  struct Owner {
    std::map<void*, size_t> allocations;
    std::map<ze_device_handle_t, bool> users;  // What connect() answered for each.
  };

  std::mutex mutex_;
  std::map<ze_device_handle_t, Owner> owners_;
};

}  // namespace cp::level_zero
