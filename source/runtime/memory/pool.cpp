#include "runtime/memory/pool.hpp"

namespace cp::runtime {

Pool::Pool(uint64_t device_bytes)
    : shelves_(size_t{2} * 64 << step_bits), default_limit_(std::min(device_bytes / 8, uint64_t{1} << 30)) {
  info.limit_bytes = default_limit_;
}

size_t Pool::capacity_for(size_t size) const {
  return rounded(size) <= info.limit_bytes ? rounded(size) : size;
}

void Pool::begin_pending(Block& block) {
  block.used = 0;
  all_pending_bytes_ += block.size;
  if (block.pooled) info.pending_bytes += block.size;
}

void Pool::end_pending(const Block& block) {
  all_pending_bytes_ -= block.size;
  if (block.pooled) info.pending_bytes -= block.size;
}

void Pool::count_fresh(Block& block) {
  if (block.size == rounded(block.size)) block.shelf = &shelf(block.kind, block.size);
  info.used_bytes += block.size;
  ++info.misses;
}

Block& Pool::take_stalest() {
  return pop(*std::ranges::min_element(
      shelves_, {}, [](const Shelf& each) { return each.top ? each.last_freed : UINT64_MAX; }));
}

}  // namespace cp::runtime
