// One device's freed blocks, by size. The context's Memory locks it, and talks to the driver.
#pragma once

#include <cp/cp.h>

#include <optional>
#include <vector>

#include "core/host_ranges.hpp"
#include "core/sharing.hpp"

namespace cp::core {

// A range that a context knows.
struct Block {
  enum class Origin { allocated, imported, registered };

  void* pointer;
  size_t size;  // As the driver has it.
  size_t used;  // As its owner asked for; 0 once it is freed.
  Origin origin;
  cp_memory_kind_t kind;
  std::optional<uint32_t> device;  // Its place in the context.
  bool pooled = false;
  Block* next_cached = nullptr;
  HostRange registration{};
  std::unique_ptr<Sharing> sharing{};  // If there is one, it owns the memory.
};

class Pool {
 public:
  explicit Pool(uint64_t device_bytes);

  // What to ask the driver for, so that the block can serve similar sizes later.
  size_t capacity_for(size_t size) const;
  static bool serves(const Block& block, size_t size);

  void count_fresh(const Block& block);
  void hand_out(Block& block, size_t size);

  // Null if no cached block serves.
  Block* take(cp_memory_kind_t kind, size_t size);
  // False if the block is not one to keep. Otherwise the pool may now be over its limit.
  bool keep(Block& block);
  // From the size that was freed longest ago. The pool is not empty.
  Block& take_stalest();

  cp_pool_info_t info{};

 private:
  struct Shelf {
    Block* top = nullptr;
    uint64_t last_freed = 0;
  };

  Shelf& shelf(cp_memory_kind_t kind, size_t size);
  Block& pop(Shelf& from);

  std::vector<Shelf> shelves_;
  uint64_t frees_ = 0;
};

}  // namespace cp::core
