// Look-ups in maps from the start of a range to something with a `size`. The ranges do not overlap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

namespace cp::runtime {

inline uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// The last range that shares a byte with [start, start + size), or end().
template <class Map>
auto find_overlap(Map& ranges, uintptr_t start, size_t size = 1) {
  const uintptr_t last = size - 1 > UINTPTR_MAX - start ? UINTPTR_MAX : start + size - 1;
  const auto after = ranges.upper_bound(last);
  if (after == ranges.begin()) return ranges.end();
  const auto candidate = std::prev(after);
  return candidate->first + candidate->second.size > start ? candidate : ranges.end();
}

// Whether [start, start + size) lies inside [base, base + extent).
inline bool lies_inside(uintptr_t start, size_t size, uintptr_t base, size_t extent) {
  return start >= base && start - base <= extent && size <= extent - (start - base);
}

}  // namespace cp::runtime
