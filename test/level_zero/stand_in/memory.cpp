// Allocations, also those that processes share.
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include "shared_file.hpp"
#include "stand_in.hpp"

namespace stand_in {
namespace {

struct Allocation {
  char* start;
  size_t size;
  ze_memory_type_t type;
  ze_device_handle_t device;
  ze_device_mem_alloc_flags_t flags;
  bool is_mapped = false;
  int file = -1;  // If it can be exported.
  bool file_given = false;
  std::array<uint32_t, 2> advice{};  // For each device, the bit of each ZE_MEMORY_ADVICE_SET_ that holds.
  std::array<bool, 2> resident{};    // For each device, whether it was made so.
};
std::mutex mutex;
auto& allocations = *new std::map<const void*, Allocation, std::greater<>>;  // Also used at exit.

std::optional<Allocation> allocation_at(const void* pointer) {
  const std::scoped_lock lock(mutex);
  const auto found = allocations.lower_bound(pointer);
  if (found == allocations.end() || pointer >= found->second.start + found->second.size) return std::nullopt;
  return found->second;
}

template <class Extension>
Extension* extension_in(const void* chain, ze_structure_type_t type) {
  auto* link = static_cast<ze_base_properties_t*>(const_cast<void*>(chain));
  while (link && link->stype != type) link = static_cast<ze_base_properties_t*>(link->pNext);
  return reinterpret_cast<Extension*>(link);
}

template <class Extension>
Extension* dma_buf_in(const void* chain, ze_structure_type_t type) {
  auto* const found = extension_in<Extension>(chain, type);
  require(!found || found->flags == ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF, "shared memory is not a dma-buf");
  return found;
}

bool closes_descriptors() { return is_set("STAND_IN_CLOSES_DESCRIPTORS"); }

ze_result_t allocate(const void* extensions, size_t size, size_t alignment, ze_memory_type_t type,
                     ze_device_handle_t device, void** pointer, ze_device_mem_alloc_flags_t flags = 0) {
  Allocation made{nullptr, size, type, device, flags};
  if (const auto* imported = dma_buf_in<ze_external_memory_import_fd_t>(
          extensions, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD)) {
    made.flags = 0;  // Intel's driver ignores them.
    made.size = lseek(imported->fd, 0, SEEK_END);
    made.start = map_shared_file(imported->fd, made.size);
    made.is_mapped = true;
    if (!made.start) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if (closes_descriptors()) close(imported->fd);
  } else if (size > largest_allocation &&
             !extension_in<void>(extensions, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC)) {
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  } else if (size > memory_bytes) {
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  } else if (dma_buf_in<ze_external_memory_export_desc_t>(extensions,
                                                          ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC)) {
    made.file = make_shared_file(size);
    made.start = map_shared_file(made.file, size);
    made.is_mapped = true;
  } else if (posix_memalign(pointer, std::max(alignment, sizeof(void*)), size) == 0) {
    made.start = static_cast<char*>(*pointer);
  }
  if (!made.start) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  if (type == ZE_MEMORY_TYPE_SHARED && is_set("STAND_IN_ONE_DEVICE")) start_migrating(made.start, size);
  const std::scoped_lock lock(mutex);
  *pointer = allocations.emplace(made.start, made).first->second.start;
  return success;
}

ze_result_t open_ipc_handle(ze_context_handle_t, ze_device_handle_t device, ze_ipc_mem_handle_t handle,
                            ze_ipc_memory_flags_t flags, void** pointer) {
  ze_external_memory_import_fd_t file{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, nullptr,
                                      ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF};
  std::memcpy(&file.fd, handle.data, sizeof file.fd);
  const ze_result_t result = allocate(&file, 0, 0, ZE_MEMORY_TYPE_DEVICE, device, pointer);
  const std::scoped_lock lock(mutex);
  if (result == success && (flags & ZE_IPC_MEMORY_FLAG_BIAS_UNCACHED))
    allocations.at(*pointer).flags = ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_UNCACHED;
  return result;
}

ze_result_t free_allocation(ze_context_handle_t, void* pointer) {
  const std::scoped_lock lock(mutex);
  const auto node = allocations.extract(pointer);
  require(!node.empty(), "freeing what is no allocation");
  const Allocation& freed = node.mapped();
  // Intel's driver would read the freed allocation's record at its next command.
  require(freed.type != ZE_MEMORY_TYPE_SHARED || freed.resident == std::array{false, false},
          "shared memory is freed while it is resident");
  stop_migrating(pointer);
  if (freed.is_mapped) {
    munmap(pointer, freed.size);
  } else {
    std::free(pointer);
  }
  if (freed.file >= 0 && (!freed.file_given || closes_descriptors())) close(freed.file);
  return success;
}

}  // namespace

void require_reach(const Device& device, const void* pointer, size_t size) {
  const std::optional<Allocation> found = allocation_at(pointer);
  if (!found) return;
  require(size <= found->size - (static_cast<const char*>(pointer) - found->start),
          "a command leaves its allocation");
  require(found->type != ZE_MEMORY_TYPE_DEVICE || &object<Device>(found->device) == &device || has_peers(),
          "a command uses the memory of a device that is no peer");
}

ze_result_t make_resident(const Device& device, const void* pointer) {
  const std::optional<Allocation> found = allocation_at(pointer);
  if (!found || (found->type == ZE_MEMORY_TYPE_DEVICE && &object<Device>(found->device) != &device &&
                 is_set("STAND_IN_NO_PEER_MAPPING")))
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const std::scoped_lock lock(mutex);
  allocations.at(found->start).resident[device.index] = true;
  return success;
}

// Each advice that sets something is even, and the next one clears it.
ze_result_t advise(const Device& device, const void* pointer, ze_memory_advice_t advice) {
  if (advice > ZE_MEMORY_ADVICE_BIAS_UNCACHED && !is_set("STAND_IN_API_1_5"))
    return ZE_RESULT_ERROR_INVALID_ENUMERATION;
  const std::optional<Allocation> found = allocation_at(pointer);
  if (!found) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const std::scoped_lock lock(mutex);
  uint32_t& held = allocations.at(found->start).advice[device.index];
  held = advice % 2 ? held & ~(1U << (advice - 1)) : held | 1U << advice;
  constexpr uint32_t both =
      1U << ZE_MEMORY_ADVICE_SET_READ_MOSTLY | 1U << ZE_MEMORY_ADVICE_SET_PREFERRED_LOCATION;
  require((held & both) != both,
          "memory is read-mostly and preferred on a device, and so no longer migrates");
  return success;
}

}  // namespace stand_in

using namespace stand_in;

extern "C" [[gnu::visibility("default")]] bool stand_in_is_uncached(const void* pointer) {
  return allocation_at(pointer).value_or(Allocation{}).flags & ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_UNCACHED;
}

extern "C" [[gnu::visibility("default")]] uint32_t stand_in_advice(const void* pointer, uint32_t device) {
  return allocation_at(pointer).value_or(Allocation{}).advice[device];
}

extern "C" [[gnu::visibility("default")]] bool stand_in_is_resident(const void* pointer, uint32_t device) {
  return allocation_at(pointer).value_or(Allocation{}).resident[device];
}

// Takes addresses that the caller has reserved for an allocation, larger than this machine could back.
// zeMemFree unmaps them.
extern "C" [[gnu::visibility("default")]] void stand_in_adopt(char* start, size_t size) {
  const std::scoped_lock lock(mutex);
  allocations.emplace(start, Allocation{start, size, ZE_MEMORY_TYPE_HOST, nullptr, 0, true});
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
  table->pfnFree = free_allocation;
  table->pfnOpenIpcHandle = open_ipc_handle;
  table->pfnCloseIpcHandle = [](ze_context_handle_t context, const void* pointer) {
    return free_allocation(context, const_cast<void*>(pointer));
  };
  table->pfnGetAllocProperties = [](ze_context_handle_t, const void* pointer,
                                    ze_memory_allocation_properties_t* properties,
                                    ze_device_handle_t* device) {
    const Allocation found = allocation_at(pointer).value_or(Allocation{});
    properties->type = found.type;
    if (device) *device = found.device;
    if (auto* exported = dma_buf_in<ze_external_memory_export_fd_t>(
            properties->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD)) {
      require(found.file >= 0, "memory is exported that was not allocated for it");
      const std::scoped_lock lock(mutex);
      allocations.at(found.start).file_given = true;
      exported->fd = found.file;
    }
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
