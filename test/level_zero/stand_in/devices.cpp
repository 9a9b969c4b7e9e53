// The driver, its devices and their memory.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include "stand_in.hpp"

namespace stand_in {
namespace {

constexpr ze_result_t success = ZE_RESULT_SUCCESS;
constexpr size_t memory_bytes = size_t{4} << 30;
constexpr size_t largest_allocation = 32 << 20;

struct Allocation {
  char* start;
  size_t size;
  ze_memory_type_t type;
  ze_device_handle_t device;
  ze_device_mem_alloc_flags_t flags;
};
std::mutex mutex;
auto& allocations = *new std::map<const void*, Allocation, std::greater<>>;  // Also used at exit.

std::optional<Allocation> allocation_at(const void* pointer) {
  const std::scoped_lock lock(mutex);
  const auto found = allocations.lower_bound(pointer);
  if (found == allocations.end() || pointer >= found->second.start + found->second.size) return std::nullopt;
  return found->second;
}

ze_result_t allocate(const void* extension, size_t size, size_t alignment, ze_memory_type_t type,
                     ze_device_handle_t device, void** pointer, ze_device_mem_alloc_flags_t flags = 0) {
  if (size > largest_allocation && !extension) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (size > memory_bytes || posix_memalign(pointer, std::max(alignment, sizeof(void*)), size) != 0)
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  const std::scoped_lock lock(mutex);
  allocations[*pointer] = {static_cast<char*>(*pointer), size, type, device, flags};
  return success;
}

bool has_peers() { return std::getenv("STAND_IN_NO_PEERS") == nullptr; }

template <class Item>
ze_result_t list(uint32_t* count, Item* items, std::initializer_list<Item> all) {
  if (*count == 0 || *count > all.size()) *count = all.size();
  if (items) std::copy_n(all.begin(), *count, items);
  return success;
}

ze_device_handle_t device_handle(size_t index) {
  return reinterpret_cast<ze_device_handle_t>(&devices[index]);
}

}  // namespace

std::array<Device, 2> devices{{{0}, {1}}};

void require(bool kept, const char* rule) {
  if (kept) return;
  std::fprintf(stderr, "Level Zero stand-in: %s\n", rule);
  std::abort();
}

void require_reach(const Device& device, const void* pointer, size_t size) {
  const std::optional<Allocation> found = allocation_at(pointer);
  if (!found) return;
  require(size <= found->size - (static_cast<const char*>(pointer) - found->start),
          "a command leaves its allocation");
  require(found->type != ZE_MEMORY_TYPE_DEVICE || found->device == device_handle(device.index) || has_peers(),
          "a command uses the memory of a device that is no peer");
}

}  // namespace stand_in

using namespace stand_in;

extern "C" [[gnu::visibility("default")]] bool stand_in_is_uncached(const void* pointer) {
  return allocation_at(pointer).value_or(Allocation{}).flags & ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_UNCACHED;
}

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t, ze_global_dditable_t* table) {
  table->pfnInit = [](ze_init_flags_t) { return success; };
  return success;
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t, ze_driver_dditable_t* table) {
  table->pfnGet = [](uint32_t* count, ze_driver_handle_t* drivers) {
    return list(count, drivers, {reinterpret_cast<ze_driver_handle_t>(&mutex)});
  };
  table->pfnGetApiVersion = [](ze_driver_handle_t, ze_api_version_t* version) {
    *version = ZE_API_VERSION_1_3;
    return success;
  };
  table->pfnGetProperties = [](ze_driver_handle_t, ze_driver_properties_t* properties) {
    properties->driverVersion = 1;
    return success;
  };
  table->pfnGetExtensionProperties = [](ze_driver_handle_t, uint32_t* count,
                                        ze_driver_extension_properties_t* items) {
    return list(count, items, {{ZE_GLOBAL_OFFSET_EXP_NAME, 1}, {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, 1}});
  };
  return success;
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t, ze_device_dditable_t* table) {
  table->pfnGet = [](ze_driver_handle_t, uint32_t* count, ze_device_handle_t* items) {
    return list(count, items, {device_handle(0), device_handle(1)});
  };
  table->pfnGetProperties = [](ze_device_handle_t, ze_device_properties_t* properties) {
    *properties = {
        .stype = properties->stype,
        .type = ZE_DEVICE_TYPE_GPU,
        .vendorId = 0x8086,
        .deviceId = 0x0bd5,
        .maxMemAllocSize = largest_allocation,
        .numSubslicesPerSlice = 1,
        .numSlices = 1,
        .timerResolution = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? 10000000U : 100U,
        .kernelTimestampValidBits = 32};
    std::strcpy(properties->name, "Level Zero stand-in on PoCL");
    return success;
  };
  table->pfnGetComputeProperties = [](ze_device_handle_t, ze_device_compute_properties_t* properties) {
    *properties = {properties->stype, nullptr,    1024,       1024,      1024, 1024,
                   UINT32_MAX,        UINT32_MAX, UINT32_MAX, 128 << 10, 2,    {16, 32}};
    return success;
  };
  table->pfnGetMemoryProperties = [](ze_device_handle_t, uint32_t* count,
                                     ze_device_memory_properties_t* items) {
    return list(count, items, {{.totalSize = memory_bytes}});
  };
  table->pfnGetCacheProperties = [](ze_device_handle_t, uint32_t* count,
                                    ze_device_cache_properties_t* items) {
    return list(count, items, {{.cacheSize = 1 << 20}});
  };
  table->pfnGetMemoryAccessProperties = [](ze_device_handle_t,
                                           ze_device_memory_access_properties_t* properties) {
    const ze_memory_access_cap_flags_t all = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    *properties = {properties->stype, nullptr, all, all, all, all, all};
    return success;
  };
  // The group that runs kernels is not the first.
  table->pfnGetCommandQueueGroupProperties = [](ze_device_handle_t, uint32_t* count,
                                                ze_command_queue_group_properties_t* items) {
    const ze_command_queue_group_property_flags_t copy = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    const auto compute = copy | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                         ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    return list(count, items, {{{}, nullptr, copy, 1, 1}, {{}, nullptr, compute, 128, 1}});
  };
  table->pfnCanAccessPeer = [](ze_device_handle_t, ze_device_handle_t, ze_bool_t* reached) {
    *reached = has_peers();
    return success;
  };
  return success;
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t, ze_context_dditable_t* table) {
  table->pfnCreate = [](ze_driver_handle_t, const ze_context_desc_t*, ze_context_handle_t* context) {
    return hand_out(context, &allocations);
  };
  table->pfnMakeMemoryResident = [](ze_context_handle_t, ze_device_handle_t device, void* pointer,
                                    size_t size) {
    require_reach(object<Device>(device), pointer, size);
    return success;
  };
  return success;
}

ze_result_t zeGetMemProcAddrTable(ze_api_version_t, ze_mem_dditable_t* table) {
  table->pfnAllocDevice = [](ze_context_handle_t, const ze_device_mem_alloc_desc_t* desc, size_t size,
                             size_t alignment, ze_device_handle_t device, void** pointer) {
    return allocate(desc->pNext, size, alignment, ZE_MEMORY_TYPE_DEVICE, device, pointer, desc->flags);
  };
  table->pfnAllocHost = [](ze_context_handle_t, const ze_host_mem_alloc_desc_t* desc, size_t size,
                           size_t alignment, void** pointer) {
    return allocate(desc->pNext, size, alignment, ZE_MEMORY_TYPE_HOST, nullptr, pointer);
  };
  table->pfnAllocShared = [](ze_context_handle_t, const ze_device_mem_alloc_desc_t* desc,
                             const ze_host_mem_alloc_desc_t*, size_t size, size_t alignment,
                             ze_device_handle_t device, void** pointer) {
    return allocate(desc->pNext, size, alignment, ZE_MEMORY_TYPE_SHARED, device, pointer);
  };
  table->pfnFree = [](ze_context_handle_t, void* pointer) {
    const std::scoped_lock lock(mutex);
    require(allocations.erase(pointer), "freeing what is no allocation");
    std::free(pointer);
    return success;
  };
  table->pfnGetAllocProperties = [](ze_context_handle_t, const void* pointer,
                                    ze_memory_allocation_properties_t* properties,
                                    ze_device_handle_t* device) {
    const Allocation found = allocation_at(pointer).value_or(Allocation{});
    properties->type = found.type;
    if (device) *device = found.device;
    return success;
  };
  table->pfnGetAddressRange = [](ze_context_handle_t, const void* pointer, void** base, size_t* size) {
    const std::optional<Allocation> found = allocation_at(pointer);
    if (!found) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    *base = found->start;
    *size = found->size;
    return success;
  };
  return success;
}
