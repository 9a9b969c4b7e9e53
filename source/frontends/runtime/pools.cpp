// Allocation in a stream's order. All pools of a device draw on libcp's one, and keep their own accounts.
#include <algorithm>

#include "frontends/runtime/handles.hpp"
#include "frontends/runtime/memory.hpp"
#include "frontends/runtime/stream.hpp"

namespace cp::runtime_api {

// Its numbers are under the lock of Pools.
struct Pool {
  uint64_t& number(cudaMemPoolAttr attribute) { return numbers.at(attribute); }

  Device& device;
  size_t most_bytes = 0;  // 0 means no limit.
  std::array<uint64_t, 9> numbers{0, 1, 1, 1};
};

namespace {

using PoolHandles = Handles<cudaMemPool_t, Pool, cudaErrorInvalidValue>;

struct Pools {
  struct OfDevice {
    cudaMemPool_t standard = nullptr;
    cudaMemPool_t current = nullptr;
  };

  // Needs the lock.
  OfDevice& of(Device& device) {
    OfDevice& pools = by_device[device.number];
    if (!pools.standard)
      pools.standard = pools.current = PoolHandles::add(std::make_shared<Pool>(Pool{device}));
    return pools;
  }

  std::mutex mutex;
  std::map<int, OfDevice> by_device;
  std::map<void*, std::weak_ptr<void>> of_graphs;
};

Pools::OfDevice pools_of(Device& device) {
  const std::scoped_lock lock(global<Pools>().mutex);
  return global<Pools>().of(device);
}

void raise_to(uint64_t& high, uint64_t value) { high = std::max(high, value); }

// A graph uses one address at every launch, so its allocation is made now and lasts as long as it does.
std::shared_ptr<void> allocate_for_graphs(const Device& device, size_t size) {
  const cp_memory_desc_t desc{.device = device.get()};
  std::shared_ptr<void> memory(fetch<void*>(cpMemAlloc, context(), size, &desc),
                               [](void* pointer) { cpMemFree(context(), pointer); });
  Pools& pools = global<Pools>();
  const std::scoped_lock lock(pools.mutex);
  std::erase_if(pools.of_graphs, [](const auto& entry) { return entry.second.expired(); });
  pools.of_graphs[memory.get()] = memory;
  return memory;
}

void allocate(void** pointer, size_t size, const std::shared_ptr<Pool>& pool, Stream& stream) {
  at(pointer) = nullptr;
  if (size == 0) return;
  Allocation allocation{CP_MEMORY_KIND_DEVICE, pool->device.number, size};
  if (stream.capturing) {
    allocation.of_graphs = allocate_for_graphs(pool->device, size);
    submit(stream, Nothing{cudaGraphNodeTypeMemAlloc, allocation.of_graphs});
    *pointer = allocation.of_graphs.get();
    return remember(*pointer, allocation);
  }
  allocation.pool = pool;
  {
    const std::scoped_lock lock(global<Pools>().mutex);
    uint64_t& used = pool->number(cudaMemPoolAttrUsedMemCurrent);
    require(pool->most_bytes == 0 || size <= pool->most_bytes - used, cudaErrorMemoryAllocation);
    used += size;
  }
  try {
    const cp_memory_desc_t desc{.device = pool->device.get()};
    in_order(stream, [&](cp_queue_handle_t queue) {
      check(&pool->device == stream.device ? cpEnqueueAlloc(queue, size, pointer)
                                           : cpMemAlloc(context(), size, &desc, pointer));
    });
  } catch (...) {
    note_freed(allocation);
    throw;
  }
  remember(*pointer, allocation);
  const std::scoped_lock lock(global<Pools>().mutex);
  for (const auto high : {cudaMemPoolAttrUsedMemHigh, cudaMemPoolAttrReservedMemHigh})
    raise_to(pool->number(high), pool->number(cudaMemPoolAttrUsedMemCurrent));
}

bool is_switch(cudaMemPoolAttr attribute) {
  require(attribute >= cudaMemPoolReuseFollowEventDependencies && attribute <= cudaMemPoolAttrUsedMemHigh);
  return attribute < cudaMemPoolAttrReleaseThreshold;
}

}  // namespace

void note_freed(const Allocation& allocation) {
  if (!allocation.pool) return;
  const std::scoped_lock lock(global<Pools>().mutex);
  allocation.pool->number(cudaMemPoolAttrUsedMemCurrent) -= allocation.size;
}

std::shared_ptr<void> memory_of_graphs(void* pointer) {
  Pools& pools = global<Pools>();
  const std::scoped_lock lock(pools.mutex);
  const auto found = pools.of_graphs.find(pointer);
  return found == pools.of_graphs.end() ? nullptr : found->second.lock();
}

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return answer([&] { allocate(pointer, size, PoolHandles::find(pool), stream_of(stream)); });
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t handle) {
  return answer([&] {
    Stream& stream = stream_of(handle);
    allocate(pointer, size, PoolHandles::find(pools_of(*stream.device).current), stream);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return answer([&] {
    Stream& stream = stream_of(handle);
    if (!pointer) return;
    require(!stream.capturing || memory_of_graphs(pointer));
    const Allocation allocation = take_allocation(pointer);
    if (allocation.of_graphs) return submit(stream, Nothing{cudaGraphNodeTypeMemFree, allocation.of_graphs});
    note_freed(allocation);
    cp::check(cpEnqueueFree(stream.queue.get(), pointer));  // It minds the work of all queues.
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return answer([&] { at(pool) = pools_of(device_numbered(device)).standard; });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return answer([&] { at(pool) = pools_of(device_numbered(device)).current; });
}

cudaError_t cudaDeviceSetMemPool(int number, cudaMemPool_t pool) {
  return answer([&] {
    Device& device = device_numbered(number);
    require(&PoolHandles::find(pool)->device == &device);
    const std::scoped_lock lock(global<Pools>().mutex);
    global<Pools>().of(device).current = pool;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return answer([&] {
    require(pool && at(properties).allocType == cudaMemAllocationTypePinned);
    if (properties->handleTypes != cudaMemHandleTypeNone ||
        properties->location.type != cudaMemLocationTypeDevice)
      refuse(cudaErrorNotSupported,
             "a memory pool must be on a device, and cannot be shared with other processes");
    *pool = PoolHandles::add(
        std::make_shared<Pool>(Pool{device_numbered(properties->location.id), properties->maxSize}));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return answer([&] {
    const std::scoped_lock lock(global<Pools>().mutex);
    Pools::OfDevice& pools = global<Pools>().of(PoolHandles::find(pool)->device);
    require(pool != pools.standard);
    if (pools.current == pool) pools.current = pools.standard;
    PoolHandles::remove(pool);
  });
}

// The switches and the threshold say only when memory may be reused or given back, which libcp decides.
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return answer([&] {
    const std::shared_ptr<Pool> pool = PoolHandles::find(handle);
    uint64_t given =
        is_switch(attribute) ? at(static_cast<int*>(value)) != 0 : at(static_cast<uint64_t*>(value));
    const std::scoped_lock lock(global<Pools>().mutex);
    if (attribute > cudaMemPoolAttrReleaseThreshold) {
      require(given == 0 &&
              (attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh));
      given = pool->number(cudaMemPoolAttrUsedMemCurrent);
    }
    pool->number(attribute) = given;
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return answer([&] {
    const std::shared_ptr<Pool> pool = PoolHandles::find(handle);
    const uint64_t cached =
        fetch<cp_pool_info_t>(cpMemGetPoolInfo, context(), pool->device.get()).cached_bytes;
    const std::scoped_lock lock(global<Pools>().mutex);
    const uint64_t reserved = pool->number(cudaMemPoolAttrUsedMemCurrent) + cached;
    pool->number(cudaMemPoolAttrReservedMemCurrent) = reserved;
    raise_to(pool->number(cudaMemPoolAttrReservedMemHigh), reserved);
    if (is_switch(attribute)) {
      at(static_cast<int*>(value)) = static_cast<int>(pool->number(attribute));
    } else {
      at(static_cast<uint64_t*>(value)) = pool->number(attribute);
    }
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep) {
  return answer([&] { cp::check(cpMemTrimPool(context(), PoolHandles::find(pool)->device.get(), keep)); });
}
