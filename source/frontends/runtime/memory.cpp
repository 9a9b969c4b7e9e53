// Allocating, freeing, registering and describing memory.
#include "frontends/runtime/memory.hpp"

#include <cstring>
#include <optional>

#include "frontends/runtime/stream.hpp"

namespace cp::runtime_api {
namespace {

constexpr size_t pitch_alignment = 512;
// Writing a larger block would commit pages that may stay unused.
constexpr size_t most_bytes_to_clear = size_t{32} << 20;

struct Allocations {
  std::mutex mutex;
  std::map<void*, Allocation> by_address;
};

// Takes the allocation out of the table if it is of one of two kinds.
std::optional<Allocation> take(void* pointer, cp_memory_kind_t kind, cp_memory_kind_t other_kind) {
  Allocations& all = global<Allocations>();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.by_address.find(pointer);
  if (found == all.by_address.end() || (found->second.kind != kind && found->second.kind != other_kind))
    return {};
  return std::move(all.by_address.extract(found).mapped());
}

// The allocation that holds an address, with its start.
std::optional<std::pair<void*, Allocation>> allocation_around(const void* pointer) {
  Allocations& all = global<Allocations>();
  const std::scoped_lock lock(all.mutex);
  auto found = all.by_address.upper_bound(const_cast<void*>(pointer));
  if (found == all.by_address.begin()) return {};
  --found;
  if (pointer >= static_cast<char*>(found->first) + found->second.size) return {};
  return *found;
}

// NVIDIA's new memory is zeros. CUDA does not promise that, but programs rely on it.
void clear(const Device& device, cp_memory_kind_t kind, void* pointer, size_t size) {
  if (device.is_of("cuda") || device.is_of("hip") || size > most_bytes_to_clear) return;
  if (kind != CP_MEMORY_KIND_DEVICE || device.is_of("host")) return void(std::memset(pointer, 0, size));
  const SpareQueue queue(device);
  const char zero = 0;
  check(cpEnqueueFill(queue.get(), pointer, &zero, 1, size));
  check(cpQueueWait(queue.get()));
}

void allocate(void** pointer, size_t size, cp_memory_kind_t kind, unsigned flags = 0) {
  at(pointer) = nullptr;
  const Device& device = current_device();
  release_closed_libraries();
  const cp_memory_desc_t desc{.kind = kind, .device = kind == CP_MEMORY_KIND_DEVICE ? device.get() : nullptr};
  void* made = fetch<void*>(cpMemAlloc, context(), size, &desc);
  if (!made) return;
  remember(made, {kind, device.number, size, flags});
  *pointer = made;
  clear(device, kind, made, size);
}

void release(void* pointer, const Allocation& allocation) {
  note_freed(allocation);
  if (allocation.of_graphs) return;
  check((allocation.kind == CP_MEMORY_KIND_REGISTERED ? cpMemUnregister : cpMemFree)(context(), pointer));
}

// A free waits for the device, and programs rely on that too.
void wait_and_release(void* pointer, const Allocation& allocation) {
  Device& device = device_numbered(allocation.device);
  const cudaError_t waited = answer([&] { wait_for(device); });
  release(pointer, allocation);
  require(waited == cudaSuccess, waited);
}

size_t product(size_t a, size_t b) {
  require(!__builtin_mul_overflow(a, b, &a), cudaErrorMemoryAllocation);
  return a;
}

// Advice and prefetches change no result, so a device that has neither does without.
bool takes_advice(const Device& device, const void* pointer, size_t size) {
  require(pointer && size);
  const bool managed = kind_of(pointer) == CP_MEMORY_KIND_MANAGED;
  require(managed || device.has(CP_FEATURE_PAGEABLE_ACCESS));
  return managed && device.has(CP_FEATURE_MEMORY_ADVICE);
}

}  // namespace

void remember(void* pointer, Allocation allocation) {
  Allocations& all = global<Allocations>();
  const std::scoped_lock lock(all.mutex);
  all.by_address.insert_or_assign(pointer, std::move(allocation));
}

Allocation take_allocation(void* pointer) {
  if (auto taken = take(pointer, CP_MEMORY_KIND_DEVICE, CP_MEMORY_KIND_MANAGED)) return std::move(*taken);
  std::shared_ptr<void> memory = memory_of_graphs(pointer);
  require(memory != nullptr);
  return {.kind = CP_MEMORY_KIND_DEVICE, .device = this_thread.device, .of_graphs = std::move(memory)};
}

void reset_memory(const Device& device) {
  std::map<void*, Allocation> taken;
  {
    Allocations& all = global<Allocations>();
    const std::scoped_lock lock(all.mutex);
    for (const auto& entry : all.by_address) {
      if (entry.second.device == device.number) taken.insert(entry);
    }
    for (const auto& entry : taken) all.by_address.erase(entry.first);
  }
  for (const auto& [pointer, allocation] : taken) release(pointer, allocation);
  check(cpMemTrimPool(context(), device.get(), 0));
}

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return answer([&] { allocate(pointer, size, CP_MEMORY_KIND_DEVICE); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return answer([&] {
    at(pitch) = product(width / pitch_alignment + (width % pitch_alignment != 0), pitch_alignment);
    allocate(pointer, product(*pitch, height), CP_MEMORY_KIND_DEVICE);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  return answer([&] {
    at(pointer) = {nullptr, 0, extent.width, extent.height};
    return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width,
                           product(extent.height, extent.depth));
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return answer([&] {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate(pointer, size, CP_MEMORY_KIND_MANAGED);
  });
}

// All pinned memory is portable and mapped.
cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  constexpr unsigned placement_of_hip = 0xf0000000;
  return answer([&] {
    require((flags & ~placement_of_hip) < 8);
    allocate(pointer, size, CP_MEMORY_KIND_PINNED, flags);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t size) { return cudaHostAlloc(pointer, size, 0); }

cudaError_t cudaFree(void* pointer) {
  return answer([&] {
    machine();  // Programs call cudaFree(0) to start the runtime.
    if (pointer) wait_and_release(pointer, take_allocation(pointer));
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return answer([&] {
    if (!pointer) return;
    const auto taken = take(pointer, CP_MEMORY_KIND_PINNED, CP_MEMORY_KIND_PINNED);
    require(taken.has_value());
    wait_and_release(pointer, *taken);
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return answer([&] {
    require(pointer && size && flags < 16);
    const int device = current_device().number;
    for (const char* end : {static_cast<char*>(pointer), static_cast<char*>(pointer) + (size - 1)}) {
      const cp_memory_kind_t kind = kind_of(end);
      require(kind != CP_MEMORY_KIND_REGISTERED, cudaErrorHostMemoryAlreadyRegistered);
      require(kind == CP_MEMORY_KIND_PAGEABLE);
    }
    cp::check(cpMemRegister(context(), pointer, size));
    remember(pointer, {CP_MEMORY_KIND_REGISTERED, device, size, flags});
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return answer([&] {
    const auto taken = take(pointer, CP_MEMORY_KIND_REGISTERED, CP_MEMORY_KIND_REGISTERED);
    require(taken.has_value(), cudaErrorHostMemoryNotRegistered);
    const cp_result_t result = cpMemUnregister(context(), pointer);
    if (result != CP_RESULT_SUCCESS) remember(pointer, *taken);
    cp::check(result);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags) {
  return answer([&] {
    const cp_memory_kind_t kind = kind_of(pointer);
    require(flags == 0 && kind != CP_MEMORY_KIND_PAGEABLE && kind != CP_MEMORY_KIND_DEVICE);
    at(device_pointer) = pointer;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return answer([&] {
    const auto found = allocation_around(pointer);
    require(found &&
            (found->second.kind == CP_MEMORY_KIND_PINNED || found->second.kind == CP_MEMORY_KIND_REGISTERED));
    at(flags) = found->second.flags | cudaHostAllocMapped;
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return answer([&] {
    const Device& device = current_device();
    release_closed_libraries();
    const size_t total = device.property(CP_DEVICE_PROPERTY_MEMORY_BYTES);
    const auto pool = fetch<cp_pool_info_t>(cpMemGetPoolInfo, context(), device.get());
    uint64_t free = 0;
    if (cpDeviceGetProperty(device.get(), CP_DEVICE_PROPERTY_FREE_MEMORY_BYTES, &free) == CP_RESULT_SUCCESS) {
      free = std::min(free + pool.cached_bytes + pool.pending_bytes, total);
    } else {
      free = total - std::min(pool.used_bytes, total);  // The driver does not count what others use.
    }
    if (free_bytes) *free_bytes = free;
    if (total_bytes) *total_bytes = total;
  });
}

// CUDA 12's struct ends before `reserved`.
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return answer([&] {
    const auto info = fetch<cp_memory_info_t>(cpMemGetInfo, context(), pointer);
    const auto known = allocation_around(pointer);
    const bool pageable = info.kind == CP_MEMORY_KIND_PAGEABLE;
    at(attributes).type = pageable                              ? cudaMemoryTypeUnregistered
                          : info.kind == CP_MEMORY_KIND_DEVICE  ? cudaMemoryTypeDevice
                          : info.kind == CP_MEMORY_KIND_MANAGED ? cudaMemoryTypeManaged
                                                                : cudaMemoryTypeHost;
    attributes->device = pageable ? cudaInvalidDeviceId : known ? known->second.device : this_thread.device;
    for (const Device& device : machine().devices) {
      if (device.get() == info.device) attributes->device = device.number;
    }
    attributes->devicePointer = pageable ? nullptr : const_cast<void*>(pointer);
    attributes->hostPointer = info.kind == CP_MEMORY_KIND_DEVICE ? nullptr : const_cast<void*>(pointer);
  });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice,
                          cudaMemLocation location) {
  return answer([&] {
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    const bool has_location =
        advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
    const cp_device_handle_t where = has_location ? device_at(location) : nullptr;
    const cp_advice_t given = advice == cudaMemAdviseSetReadMostly          ? CP_ADVICE_READ_MOSTLY
                              : advice == cudaMemAdviseSetPreferredLocation ? CP_ADVICE_PREFERRED_LOCATION
                              : advice == cudaMemAdviseSetAccessedBy        ? CP_ADVICE_ACCESSED_BY
                                                                            : CP_ADVICE_NONE;
    if (takes_advice(current_device(), pointer, size))
      cp::check(cpMemAdvise(context(), pointer, size, given, where));
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, cudaMemLocation location, unsigned flags,
                                 cudaStream_t handle) {
  return answer([&] {
    require(flags == 0);
    Stream& stream = stream_of(handle);
    const cp_device_handle_t where = device_at(location);
    if (!takes_advice(*stream.device, pointer, size) || stream.capturing) return;
    in_order(stream,
             [&](cp_queue_handle_t queue) { cp::check(cpEnqueuePrefetch(queue, pointer, size, where)); });
  });
}

// It narrows which streams will use managed memory. Here all may use all of it.
cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void* pointer, size_t /*size*/, unsigned flags) {
  return answer([&] {
    stream_of(handle);
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle);
    require(kind_of(pointer) == CP_MEMORY_KIND_MANAGED || current_device().has(CP_FEATURE_PAGEABLE_ACCESS));
  });
}
