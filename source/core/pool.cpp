#include "core/pool.hpp"

#include <algorithm>
#include <bit>

namespace cp::core {
namespace {

// Sizes are rounded up to 256 bytes, and to one of eight steps between powers of two.
constexpr unsigned step_bits = 3;
constexpr unsigned granule_bits = 8;
constexpr size_t size_classes = 64 << step_bits;

unsigned shift_for(size_t size) {
  return std::max<unsigned>(std::bit_width(size - 1), granule_bits + step_bits + 1) - step_bits - 1;
}

size_t rounded(size_t size) { return (((size - 1) >> shift_for(size)) + 1) << shift_for(size); }

size_t class_of(size_t size) {
  return (size_t{shift_for(size) - granule_bits} << step_bits) + ((size - 1) >> shift_for(size));
}

}  // namespace

Pool::Pool(uint64_t device_bytes) : shelves_(2 * size_classes) {
  info.limit_bytes = std::min(device_bytes / 8, uint64_t{1} << 30);
}

Pool::Shelf& Pool::shelf(cp_memory_kind_t kind, size_t size) {
  return shelves_[2 * class_of(size) + (kind == CP_MEMORY_KIND_PINNED)];
}

size_t Pool::capacity_for(size_t size) const {
  return rounded(size) <= info.limit_bytes ? rounded(size) : size;
}

bool Pool::serves(const Block& block, size_t size) {
  return block.size == size || block.size == rounded(size);
}

void Pool::count_fresh(const Block& block) {
  info.used_bytes += block.size;
  ++info.misses;
}

void Pool::hand_out(Block& block, size_t size) {
  block.used = size;
  info.used_bytes += block.size;
  ++info.reuses;
}

Block& Pool::pop(Shelf& from) {
  Block& block = *from.top;
  from.top = block.next_cached;
  info.cached_bytes -= block.size;
  return block;
}

Block* Pool::take(cp_memory_kind_t kind, size_t size) {
  Shelf& from = shelf(kind, size);
  if (!from.top) return nullptr;
  Block& block = pop(from);
  hand_out(block, size);
  return &block;
}

bool Pool::keep(Block& block) {
  if (block.size > info.limit_bytes || block.size != rounded(block.size)) return false;
  Shelf& onto = shelf(block.kind, block.size);
  block.used = 0;
  block.next_cached = onto.top;
  onto = {&block, ++frees_};
  info.cached_bytes += block.size;
  return true;
}

Block& Pool::take_stalest() {
  return pop(*std::ranges::min_element(
      shelves_, {}, [](const Shelf& each) { return each.top ? each.last_freed : UINT64_MAX; }));
}

}  // namespace cp::core
