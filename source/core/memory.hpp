// The memory that a context knows: its allocations, and the ranges that were registered or imported.
#pragma once

#include <cp/cp.h>

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "core/object.hpp"
#include "core/pool.hpp"
#include "support/spin_lock.hpp"

namespace cp::core {

class Context;
class Event;
class Queue;

class Memory {
 public:
  explicit Memory(Context& context);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  void* allocate(cp_memory_kind_t kind, uint32_t device, size_t size, cp_access_flags_t policy);
  void free(void* pointer);
  void import(void* pointer, size_t size);
  void register_host(void* pointer, size_t size);
  void unregister_host(void* pointer);

  // Runs an allocation of the driver's; if the device is full, once more with the pools emptied.
  void with_room(size_t size, const std::function<void()>& allocate);

  void* add_shared(std::unique_ptr<Sharing> sharing, uint32_t device, size_t size);
  // Of the allocation that starts there, or that holds the address. Null if it is not shared.
  const Sharing* sharing_of(const void* start);
  const Sharing* sharing_around(const void* pointer) const;
  // Where the context has mapped this ticket, or null.
  const void* find_import(std::string_view ticket) const;

  void* allocate_in(Queue& queue, size_t size);
  void free_in(Queue& queue, void* pointer);
  // Waits for the frees of a queue that is ending.
  void finish_frees(const Queue& queue);

  cp_pool_info_t pool_info(uint32_t device);
  void set_pool_limit(uint32_t device, uint64_t bytes);
  void trim(uint32_t device, uint64_t keep_bytes);

  // Any address: the driver is asked about those that the context does not know.
  cp_memory_info_t describe(const void* pointer) const;

  // Fails with OUT_OF_BOUNDS if the range called `name` starts in known memory and leaves it.
  void require_in_bounds(const void* pointer, size_t size, const char* name) const;
  void require_managed(const void* pointer, size_t size) const;

 private:
  // A block that was freed in a queue, and the point after which nothing uses it.
  struct PendingFree {
    Block* block;
    const Queue* queue;
    Ref<Event> event;
  };

  // These need the lock.
  void add(Block block);
  Block& find_start(const void* pointer, bool registered);
  Block remove(const Block& block);
  Block*& recent_slot(const void* pointer);

  [[gnu::noinline]] void* allocate_anew(cp_memory_kind_t kind, uint32_t device, size_t size,
                                        cp_access_flags_t policy);
  [[gnu::noinline]] void free_carefully(void* pointer);
  void* reuse(cp_memory_kind_t kind, uint32_t device, size_t size);
  void* allocate_fresh(Block block, cp_access_flags_t policy);
  void settle(Block& block, std::unique_lock<SpinLock>& lock);
  void evict(uint32_t device, uint64_t keep_bytes);
  void give_back(const Block& block) const;
  std::optional<cp_memory_info_t> find(const void* pointer, const char* name = nullptr) const;

  // Completes the pending frees for which `is_over` holds.
  void collect(const std::function<bool(const PendingFree&)>& is_over);
  void collect_completed();
  void complete(const PendingFree& pending);

  Context& context_;
  mutable SpinLock lock_;  // Never held across a driver's call.
  std::map<uintptr_t, Block> blocks_;
  std::array<Block*, 256>
      recent_{};  // Blocks that were reused, by a hash of their address: a free need not search.
  std::vector<Pool> pools_;
  std::mutex pending_mutex_;  // Taken before the lock.
  std::vector<PendingFree> pending_;
};

}  // namespace cp::core
