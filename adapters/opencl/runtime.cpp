#include "opencl/runtime.hpp"

#include <algorithm>

#include "targets/spirv/device/protocol.h"

namespace cp::opencl {

void* Runtime::allocate(cp_memory_kind_t kind, size_t size, cp_access_flags_t /*policy*/) {
  return heap_->allocate(kind, device_.id(), size);
}

void Runtime::free(cp_memory_kind_t /*kind*/, void* pointer, size_t /*size*/) { heap_->free(pointer); }

// OpenCL C prints into the driver's buffer, and CUDA and HIP into libcp's.
uint64_t Runtime::limit(cp_limit_t which) {
  if (which != CP_LIMIT_PRINTF_BYTES) return UINT64_MAX;
  return std::min(device_info<size_t>(device_.id(), CL_DEVICE_PRINTF_BUFFER_SIZE),
                  sizeof spirv::Mailbox::ring);
}

cp_memory_info_t Runtime::describe(const void* pointer) {
  const Heap::Block block = heap_->find(pointer);
  const auto& listed = device_.platform().listed;
  const auto owner = listed.find(block.device);
  return {block.kind, owner == listed.end() ? nullptr : runtime::handle_of<runtime::Device>(*owner->second),
          block.start, block.size};
}

// Timing is a property of the queue, and any event may ask for it.
Owned<cl_command_queue> Runtime::make_queue() const {
  return create("creating a queue", api.clCreateCommandQueue, heap_->context(), device_.id(),
                CL_QUEUE_PROFILING_ENABLE);
}

void Runtime::add_queue(cl_command_queue queue) {
  const std::scoped_lock lock(mutex_);
  queues_.insert(queue);
}

void Runtime::remove_queue(cl_command_queue queue) {
  const std::scoped_lock lock(mutex_);
  queues_.erase(queues_.find(queue));
}

void Runtime::wait_for_queues() {
  std::vector<Owned<cl_command_queue>> queues;
  {
    const std::scoped_lock lock(mutex_);
    queues.reserve(queues_.size());
    for (cl_command_queue queue : queues_) {
      check(api.clRetainCommandQueue(queue), "retaining a queue");
      queues.emplace_back(queue);
    }
  }
  for (const auto& queue : queues) check(api.clFinish(queue.get()), "waiting for a queue");
}

}  // namespace cp::opencl
