#include "level_zero/managed.hpp"

#include "runtime/memory/ranges.hpp"

namespace cp::level_zero {

void ManagedMemory::add(ze_context_handle_t context, void* pointer, size_t size) {
  Entry entry{context, size, own_memory(context, pointer)};
  const std::scoped_lock lock(mutex_);
  entries_.emplace(runtime::address_of(pointer), std::move(entry));
}

ManagedMemory::Allocation ManagedMemory::remove(void* pointer) {
  const std::scoped_lock lock(mutex_);
  return std::move(entries_.extract(runtime::address_of(pointer)).mapped().allocation);
}

bool ManagedMemory::contains(const void* pointer) const {
  const std::scoped_lock lock(mutex_);
  return runtime::find_overlap(entries_, runtime::address_of(pointer)) != entries_.end();
}

std::vector<ManagedMemory::Allocation> ManagedMemory::all_of(ze_context_handle_t context) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Allocation> all;
  for (const auto& [start, entry] : entries_)
    if (entry.context == context) all.push_back(entry.allocation);
  return all;
}

}  // namespace cp::level_zero
