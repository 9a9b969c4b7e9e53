// The memory that a context knows: its allocations, and the ranges that were registered or imported.
#pragma once

#include <cp/cp.h>

#include <map>
#include <optional>
#include <shared_mutex>

#include "core/host_ranges.hpp"

namespace cp::core {

class Context;

class Memory {
 public:
  explicit Memory(Context& context) : context_(context) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  void* allocate(cp_memory_kind_t kind, uint32_t device, size_t size, cp_access_flags_t policy);
  void free(void* pointer);
  void import(void* pointer, size_t size);
  void register_host(void* pointer, size_t size);
  void unregister_host(void* pointer);

  // Any address: the driver is asked about those that the context does not know.
  cp_memory_info_t describe(const void* pointer) const;

  // Fails with OUT_OF_BOUNDS if the range called `name` starts in known memory and leaves it.
  void require_in_bounds(const void* pointer, size_t size, const char* name) const;
  void require_managed(const void* pointer, size_t size) const;

 private:
  enum class Origin { allocated, imported, registered };
  struct Block {
    size_t size;
    Origin origin;
    cp_memory_kind_t kind;
    std::optional<uint32_t> device;  // Its place in the context.
    HostRange registration;
  };

  void add(void* pointer, Block block);
  Block take(void* pointer, bool registered);
  std::optional<cp_memory_info_t> find(const void* pointer) const;
  void give_back(void* pointer, const Block& block) const;

  Context& context_;
  mutable std::shared_mutex mutex_;
  std::map<uintptr_t, Block> blocks_;
};

}  // namespace cp::core
