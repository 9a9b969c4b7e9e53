#include "level_zero/runtime.hpp"

#include <algorithm>

#include "targets/spirv/device/protocol.h"

namespace cp::level_zero {

CommandList& Runtime::service_list(const Device& where) {
  const std::scoped_lock lock(mutex_);
  return service_lists_.try_emplace(&where, context_, where, events_, nullptr).first->second;
}

std::shared_ptr<char> Runtime::pinned(size_t size) {
  return own_memory(context_, allocate(CP_MEMORY_KIND_PINNED, size, 0));
}

void* Runtime::allocate_with(cp_memory_kind_t kind, size_t size, cp_access_flags_t policy,
                             const void* extensions) {
  constexpr size_t alignment = 256;
  const ze_relaxed_allocation_limits_exp_desc_t relaxed{ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
                                                        extensions,
                                                        ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  const void* next = size > device_.facts().largest_allocation ? &relaxed : extensions;
  ze_device_mem_alloc_desc_t on_device{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, next};
  if (policy & CP_ACCESS_BYPASS_L2) on_device.flags = ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_UNCACHED;
  const ze_host_mem_alloc_desc_t on_host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, next};
  const bool managed = kind == CP_MEMORY_KIND_MANAGED;
  const bool pinned =
      managed ? device_.driver().placement() == Placement::host : kind == CP_MEMORY_KIND_PINNED;
  void* pointer = nullptr;
  const ze_result_t result =
      pinned ? ze.MemAllocHost(context_, &on_host, size, alignment, &pointer)
      : managed
          ? ze.MemAllocShared(context_, &on_device, &on_host, size, alignment, device_.handle(), &pointer)
          : ze.MemAllocDevice(context_, &on_device, size, alignment, device_.handle(), &pointer);
  if (result != ZE_RESULT_SUCCESS) raise(result, cat("allocating ", size, " bytes on ", device_.label()));
  if (managed) device_.driver().managed.add(context_, pointer, size);
  if (kind != CP_MEMORY_KIND_DEVICE) return pointer;
  try {
    map_for_peers(pointer, size);
  } catch (...) {
    log_failure(ze.MemFree(context_, pointer), "freeing memory");
    throw;
  }
  device_.allocated_bytes += size;
  return pointer;
}

// An imported context has only one device.
void Runtime::map_for_peers(void* pointer, size_t size) {
  Driver& driver = device_.driver();
  if (driver.devices.size() > 1 && context_ == driver.context())
    driver.peer_memory.add(context_, device_.handle(), pointer, size);
}

void Runtime::free(cp_memory_kind_t kind, void* pointer, size_t size) {
  if (kind == CP_MEMORY_KIND_MANAGED) {
    // A copy of move_managed_to_device() may hold it still. Asking the list lets go of those that have ended.
    if (device_.driver().managed.remove(pointer).use_count() > 1) service_list(device_).is_done();
    return;
  }
  if (kind == CP_MEMORY_KIND_DEVICE) {
    device_.allocated_bytes -= size;
    device_.driver().peer_memory.remove(device_.handle(), pointer);
  }
  const ze_result_t result = ze.MemFree(context_, pointer);
  if (result != ZE_RESULT_ERROR_UNINITIALIZED) check(result, "freeing memory");
}

std::vector<ManagedMemory::Allocation> Runtime::moving_allocations() const {
  const Driver& driver = device_.driver();
  if (driver.placement() != Placement::moved_by_command) return {};
  return driver.managed.all_of(context_);
}

// The driver moves an allocation before the call that appends the copy returns. Waiting for the copies could
// hang, since they are behind the commands that the memory is moved for.
void Runtime::move_managed_to_device() {
  const std::vector<ManagedMemory::Allocation> allocations = moving_allocations();
  if (allocations.empty()) return;
  CommandList& list = service_list(device_);
  const std::shared_ptr<char> scratch = pinned(1);
  for (const ManagedMemory::Allocation& allocation : allocations) {
    const auto copy = [to = scratch.get(), from = allocation.get()](ze_command_list_handle_t own) {
      return ze.CommandListAppendMemoryCopy(own, to, from, 1, nullptr, 0, nullptr);
    };
    list.append(
        "moving managed memory", copy,
        {.object = std::make_shared<std::array<std::shared_ptr<char>, 2>>(std::array{scratch, allocation})});
  }
  list.mark(false);
}

bool Runtime::is_pinned_managed(const void* pointer) const {
  const Driver& driver = device_.driver();
  return driver.placement() == Placement::host && driver.managed.contains(pointer);
}

// OpenCL C prints into the driver's buffer, and CUDA and HIP into libcp's.
uint64_t Runtime::limit(cp_limit_t which) {
  if (which != CP_LIMIT_PRINTF_BYTES) return UINT64_MAX;
  ze_device_module_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  check(ze.DeviceGetModuleProperties(device_.handle(), &properties), "asking for properties");
  return std::min<uint64_t>(properties.printfBufferSize, sizeof spirv::Mailbox::ring);
}

cp_memory_info_t Runtime::describe(const void* pointer) {
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t owner = nullptr;
  check(ze.MemGetAllocProperties(context_, pointer, &properties, &owner), "asking about an address");
  if (properties.type == ZE_MEMORY_TYPE_UNKNOWN) return {CP_MEMORY_KIND_PAGEABLE};
  cp_memory_info_t info{properties.type == ZE_MEMORY_TYPE_HOST     ? CP_MEMORY_KIND_PINNED
                        : properties.type == ZE_MEMORY_TYPE_SHARED ? CP_MEMORY_KIND_MANAGED
                                                                   : CP_MEMORY_KIND_DEVICE};
  if (is_pinned_managed(pointer)) info.kind = CP_MEMORY_KIND_MANAGED;
  check(ze.MemGetAddressRange(context_, pointer, &info.base, &info.size), "asking about an allocation");
  for (Device* device : device_.driver().devices)
    if (info.kind == CP_MEMORY_KIND_DEVICE && device->handle() == owner)
      info.device = runtime::handle_of(*device);
  return info;
}

}  // namespace cp::level_zero
