#include "level_zero/peer_memory.hpp"

namespace cp::level_zero {
namespace {

constexpr std::string_view mapping = "mapping memory for a peer";

// Driver 22.43 refuses this. It gives a peer's memory another address, which it puts into arguments alone.
bool can_map(ze_context_handle_t context, ze_device_handle_t user, ze_device_handle_t owner) {
  constexpr size_t size = 64;
  const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void* pointer = nullptr;
  check(ze.MemAllocDevice(context, &desc, size, 0, owner, &pointer), mapping);
  const ze_result_t result = ze.ContextMakeMemoryResident(context, user, pointer, size);
  check(ze.MemFree(context, pointer), mapping);
  if (result == ZE_RESULT_ERROR_INVALID_ARGUMENT || result == ZE_RESULT_ERROR_UNINITIALIZED) return false;
  check(result, mapping);
  return true;
}

}  // namespace

bool PeerMemory::connect(ze_context_handle_t context, ze_device_handle_t user, ze_device_handle_t owner) {
  const std::scoped_lock lock(mutex_);
  Owner& known = owners_[owner];
  if (const auto found = known.users.find(user); found != known.users.end()) return found->second;
  if (!can_map(context, user, owner)) return known.users[user] = false;
  for (const auto& [pointer, size] : known.allocations)
    check(ze.ContextMakeMemoryResident(context, user, pointer, size), mapping);
  return known.users[user] = true;
}

void PeerMemory::add(ze_context_handle_t context, ze_device_handle_t owner, void* pointer, size_t size) {
  const std::scoped_lock lock(mutex_);
  Owner& known = owners_[owner];
  for (const auto& [user, connected] : known.users)
    if (connected) check(ze.ContextMakeMemoryResident(context, user, pointer, size), mapping);
  known.allocations.emplace(pointer, size);
}

void PeerMemory::remove(ze_device_handle_t owner, void* pointer) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = owners_.find(owner); found != owners_.end())
    found->second.allocations.erase(pointer);
}

}  // namespace cp::level_zero
