#include "core/pool.hpp"

namespace cp::core {

Pool::Pool(uint64_t device_bytes) : shelves_(size_t{2} * 64 << step_bits) {
  info.limit_bytes = std::min(device_bytes / 8, uint64_t{1} << 30);
}

size_t Pool::capacity_for(size_t size) const {
  return rounded(size) <= info.limit_bytes ? rounded(size) : size;
}

bool Pool::serves(const Block& block, size_t size) {
  return block.size == size || block.size == rounded(size);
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

}  // namespace cp::core
