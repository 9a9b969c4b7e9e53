// The memory that a context knows: its allocations, and the ranges that were registered or imported.
#pragma once

#include <cp/cp.h>

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/memory/pending_blocks.hpp"
#include "runtime/object.hpp"
#include "support/spin_lock.hpp"

namespace cp::runtime {

class Context;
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

  // Calls `allocate`, which asks the driver for memory. If the device is full, it waits for the pending
  // blocks, empties the pools and tries once more.
  void with_room(size_t size, const std::function<void()>& allocate);

  void* add_shared(std::unique_ptr<Sharing> sharing, uint32_t device, size_t size);
  // The Sharing of the allocation that starts at `start`, or that holds `pointer`. Null if it is not shared.
  const Sharing* sharing_of(const void* start);
  const Sharing* sharing_around(const void* pointer) const;
  // Where the context has mapped this ticket, or null.
  const void* find_import(std::string_view ticket);

  void* allocate_in(Queue& queue, size_t size);
  void free_in(Queue& queue, void* pointer);

  // A block is pending from its free until the work that was in flight then has ended.
  bool has_pending() const { return pending_count_ != 0; }
  // Gives each pending block whose work has ended to the pool or the driver.
  void collect() noexcept;

  cp_pool_info_t pool_info(uint32_t device);
  void set_pool_limit(uint32_t device, uint64_t bytes);
  void trim(uint32_t device, uint64_t keep_bytes);

  // Describes any address. The driver is asked about one that the context does not know.
  cp_memory_info_t describe(const void* pointer) const;

  // Whether the context allocated what the address points into.
  bool owns(const void* pointer) const;

  // Fails with OUT_OF_BOUNDS if the range called `name` starts in known memory and leaves it.
  void require_in_bounds(const void* pointer, size_t size, const char* name) const;
  void require_managed(const void* pointer, size_t size) const;

 private:
  // The caller of these holds lock_.
  void add(Block block);
  Block& find_start(const void* pointer, bool registered);
  Block remove(const Block& block);
  Block*& recent_slot(const void* pointer) {
    return recent_[reinterpret_cast<uintptr_t>(pointer) * 0x9E3779B97F4A7C15 >> 56];
  }
  void end_pending(Block& block);
  // Both give an unused block to the pool or the driver, and unlock for that. settle_pending() locks again.
  void settle(Block& block, std::unique_lock<SpinLock>& lock);
  void settle_pending(Block& block, std::unique_lock<SpinLock>& lock) noexcept;

  [[gnu::noinline]] void* allocate_anew(cp_memory_kind_t kind, uint32_t device, size_t size,
                                        cp_access_flags_t policy);
  [[gnu::noinline]] void free_carefully(void* pointer, bool may_wait);
  void* reuse(cp_memory_kind_t kind, uint32_t device, size_t size);
  void* allocate_fresh(Block block, cp_access_flags_t policy);
  void evict(uint32_t device, uint64_t keep_bytes);
  void give_back(const Block& block) const;
  std::optional<cp_memory_info_t> find(const void* pointer, const char* name = nullptr) const;

  // Waits while the device has too many pending bytes, so that a host that runs ahead cannot exhaust it.
  void limit_pending(uint32_t device);
  void wait_for_pending();

  Context& context_;
  InFlight& in_flight_;
  mutable SpinLock lock_;  // Never held across a driver's call.
  std::map<uintptr_t, Block> blocks_;
  // Reused blocks, by a hash of their address, so that a free need not search.
  std::array<Block*, 256> recent_{};
  std::vector<Pool> pools_;
  PendingBlocks pending_;
  Block* undated_ = nullptr;  // A list of the pending blocks that collect() has not yet given a Moment.
  std::atomic<size_t> pending_count_ = 0;
};

}  // namespace cp::runtime
