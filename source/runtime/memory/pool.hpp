// One device's cache of freed blocks, by size. The context's Memory locks it, and makes all driver calls.
#pragma once

#include <cp/cp.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "runtime/memory/host_ranges.hpp"
#include "runtime/memory/sharing.hpp"

namespace cp::runtime {

struct Block;

// The cached blocks of one size and kind.
struct Shelf {
  Block* top = nullptr;
  uint64_t last_freed = 0;
};

// A range of memory that a context knows. The context's Memory owns it.
struct Block {
  enum class Origin { allocated, imported, registered };

  void* pointer;
  size_t size;  // What the driver allocated.
  size_t used;  // What its owner asked for; 0 once it is freed.
  Origin origin;
  cp_memory_kind_t kind;
  std::optional<uint32_t> device;  // The device's index in the context.
  bool pooled = false;
  Shelf* shelf = nullptr;  // Where the pool caches it; null if the pool never does.
  Block* next = nullptr;   // On its shelf, or among the pending blocks that have no moment yet.
  HostRange registration{};
  std::unique_ptr<Sharing> sharing{};  // If there is one, it owns the memory.

  // Whether the memory belongs to the application or to another process.
  bool is_borrowed() const { return origin != Origin::allocated || (sharing && sharing->imported); }
};

class Pool {
 public:
  explicit Pool(uint64_t device_bytes);

  // What to ask the driver for, so that the block can serve similar sizes later.
  size_t capacity_for(size_t size) const;
  static size_t rounded(size_t size) { return (((size - 1) >> shift_for(size)) + 1) << shift_for(size); }

  void count_fresh(Block& block);
  void hand_out(Block& block, size_t size) {
    block.used = size;
    info.used_bytes += block.size;
    ++info.reuses;
  }

  // Null if no cached block serves.
  Block* take(cp_memory_kind_t kind, size_t size) {
    Shelf& from = shelf(kind, size);
    if (!from.top) return nullptr;
    Block& block = pop(from);
    hand_out(block, size);
    return &block;
  }

  bool may_keep(const Block& block) const { return block.shelf && block.size <= info.limit_bytes; }
  bool has_room_for(const Block& block) const { return info.cached_bytes + block.size <= info.limit_bytes; }
  // Caches the block, even if that takes the pool over its limit.
  void keep(Block& block) {
    block.used = 0;
    block.next = block.shelf->top;
    *block.shelf = {&block, ++frees_};
    info.cached_bytes += block.size;
  }

  // Removes a block from the shelf that has gone longest without a free. The pool must not be empty.
  Block& take_stalest();

  // These count the device's pending blocks, also those that bypass the pool.
  void begin_pending(Block& block);
  void end_pending(const Block& block);
  bool has_too_much_pending() const {
    return all_pending_bytes_ > std::max(info.limit_bytes, default_limit_);
  }

  cp_pool_info_t info{};

 private:
  // Sizes are rounded up to 256 bytes, and to one of eight steps between powers of two.
  static constexpr unsigned step_bits = 3;
  static constexpr unsigned granule_bits = 8;

  static unsigned shift_for(size_t size) {
    return std::max<unsigned>(std::bit_width(size - 1), granule_bits + step_bits + 1) - step_bits - 1;
  }

  Shelf& shelf(cp_memory_kind_t kind, size_t size) {
    const size_t size_class =
        (size_t{shift_for(size) - granule_bits} << step_bits) + ((size - 1) >> shift_for(size));
    return shelves_[2 * size_class + (kind == CP_MEMORY_KIND_PINNED)];
  }

  Block& pop(Shelf& from) {
    Block& block = *from.top;
    from.top = block.next;
    info.cached_bytes -= block.size;
    return block;
  }

  std::vector<Shelf> shelves_;
  uint64_t frees_ = 0;
  uint64_t default_limit_;
  uint64_t all_pending_bytes_ = 0;
};

}  // namespace cp::runtime
