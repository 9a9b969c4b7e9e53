#include "level_zero/runtime.hpp"

namespace cp::level_zero {

CommandList& Runtime::service_list(const Device& where) {
  const std::scoped_lock lock(mutex_);
  return service_lists_.try_emplace(&where, context_, where, events_, nullptr).first->second;
}

std::shared_ptr<char> Runtime::pinned(size_t size) {
  return {static_cast<char*>(allocate(CP_MEMORY_KIND_PINNED, size, 0)),
          [context = context_](char* memory) { log_failure(ze.MemFree(context, memory), "freeing memory"); }};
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
  // Shared memory that names no device is for all of them.
  ze_device_handle_t sharer = device_.driver().devices.size() == 1 ? device_.handle() : nullptr;
  void* pointer = nullptr;
  const ze_result_t result =
      kind == CP_MEMORY_KIND_PINNED ? ze.MemAllocHost(context_, &on_host, size, alignment, &pointer)
      : kind == CP_MEMORY_KIND_MANAGED
          ? ze.MemAllocShared(context_, &on_device, &on_host, size, alignment, sharer, &pointer)
          : ze.MemAllocDevice(context_, &on_device, size, alignment, device_.handle(), &pointer);
  if (result != ZE_RESULT_SUCCESS) raise(result, cat("allocating ", size, " bytes on ", device_.label()));
  if (kind == CP_MEMORY_KIND_DEVICE) device_.allocated_bytes += size;
  return pointer;
}

void Runtime::free(cp_memory_kind_t kind, void* pointer, size_t size) {
  if (kind == CP_MEMORY_KIND_DEVICE) device_.allocated_bytes -= size;
  const ze_result_t result = ze.MemFree(context_, pointer);
  if (result != ZE_RESULT_ERROR_UNINITIALIZED) check(result, "freeing memory");
}

cp_memory_info_t Runtime::describe(const void* pointer) {
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t owner = nullptr;
  check(ze.MemGetAllocProperties(context_, pointer, &properties, &owner), "asking about an address");
  if (properties.type == ZE_MEMORY_TYPE_UNKNOWN) return {CP_MEMORY_KIND_PAGEABLE};
  cp_memory_info_t info{properties.type == ZE_MEMORY_TYPE_HOST     ? CP_MEMORY_KIND_PINNED
                        : properties.type == ZE_MEMORY_TYPE_SHARED ? CP_MEMORY_KIND_MANAGED
                                                                   : CP_MEMORY_KIND_DEVICE};
  check(ze.MemGetAddressRange(context_, pointer, &info.base, &info.size), "asking about an allocation");
  for (Device* device : device_.driver().devices)
    if (info.kind == CP_MEMORY_KIND_DEVICE && device->handle() == owner)
      info.device = runtime::handle_of(*device);
  return info;
}

}  // namespace cp::level_zero
