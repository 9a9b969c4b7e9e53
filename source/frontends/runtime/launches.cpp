// Launches. The usual one takes no lock and allocates nothing.
#include <cstring>

#include "frontends/runtime/stream.hpp"

namespace cp::runtime_api {
namespace {

cp_dim3_t to_cp(const dim3& size) { return {size.x, size.y, size.z}; }

bool is_empty(const dim3& size) { return size.x == 0 || size.y == 0 || size.z == 0; }

void require_valid(const Shape& shape) {
  require(!is_empty(shape.grid) && !is_empty(shape.block), cudaErrorInvalidConfiguration);
  require(shape.shared_bytes <= UINT32_MAX);
}

// A kernel without its code has not run, and the program may never ask. So its later work must fail too.
Kernel& kernel_to_launch(const void* function, Device& device) try {
  return kernel_at(function, device);
} catch (...) {
  const cudaError_t code = code_of_exception();
  if (code == cudaErrorInvalidDeviceFunction) refuse(code);
  fail_lastingly(device, code);
}

[[noreturn, gnu::cold]] void refuse_launch(cp_result_t result, const Kernel& kernel,
                                           const cp_launch_desc_t& desc) {
  Device& device = device_numbered(kernel.device);
  cudaError_t code = answer([&] { check(result); });
  if (result == CP_RESULT_ERROR_UNSUPPORTED) fail_lastingly(device, code);
  if (result != CP_RESULT_ERROR_INVALID_LAUNCH) refuse(code);
  const auto property = [&](cp_kernel_property_t which) {
    return fetch<uint64_t>(cpKernelGetProperty, kernel.handle.get(), device.get(), which);
  };
  const uint64_t threads = uint64_t{desc.block.x} * desc.block.y * desc.block.z;
  if (threads > device.property(CP_DEVICE_PROPERTY_MAX_BLOCK_THREADS)) refuse(cudaErrorInvalidConfiguration);
  if (threads > property(CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS)) refuse(cudaErrorLaunchOutOfResources);
  if (desc.shared_bytes > property(CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES))
    refuse(cudaErrorInvalidValue);
  refuse(desc.flags & CP_LAUNCH_COOPERATIVE ? cudaErrorCooperativeLaunchTooLarge : code);
}

[[gnu::always_inline]] inline void enqueue_launch(cp_queue_handle_t queue, const Kernel& kernel,
                                                  cp_launch_desc_t& desc, void* const* arguments) {
  desc.argument_count = static_cast<uint32_t>(kernel.parameter_sizes.size());
  desc.arguments = arguments;
  if (const cp_result_t result = cpEnqueueLaunch(queue, kernel.handle.get(), &desc)) [[unlikely]]
    refuse_launch(result, kernel, desc);
}

void enqueue_shape(cp_queue_handle_t queue, const Device& device, const Kernel& kernel, const Shape& shape,
                   void* const* arguments) {
  cp_launch_desc_t desc{nullptr, to_cp(shape.grid), to_cp(shape.block),
                        static_cast<uint32_t>(shape.shared_bytes), shape.flags};
  // Overlap with the kernel before, and a window in the cache, change no result. A device may do without
  // them.
  if ((desc.flags & CP_LAUNCH_DEPENDENT) && !device.has(CP_FEATURE_DEPENDENT_LAUNCH))
    desc.flags &= ~CP_LAUNCH_DEPENDENT;
  const cp_launch_l2_window_t window{nullptr, CP_EXTENSION_LAUNCH_L2_WINDOW, shape.window.base_ptr,
                                     shape.window.num_bytes};
  if (window.size && shape.window.hitProp == cudaAccessPropertyPersisting && device.has(CP_FEATURE_L2_WINDOW))
    desc.next = &window;
  const cp_launch_cluster_t cluster{desc.next, CP_EXTENSION_LAUNCH_CLUSTER, to_cp(shape.cluster)};
  const bool single = cluster.size.x == 1 && cluster.size.y == 1 && cluster.size.z == 1;
  if (!is_empty(shape.cluster) && (!single || device.has(CP_FEATURE_CLUSTER_LAUNCH))) desc.next = &cluster;
  if (!(desc.flags & CP_LAUNCH_COOPERATIVE)) return enqueue_launch(queue, kernel, desc, arguments);
  // A grid's barrier is a variable of the device code, so cooperative launches of one device take turns.
  const std::scoped_lock lock(device.cooperative_mutex);
  if (device.last_cooperative_launch) check(cpEnqueueWaitEvent(queue, device.last_cooperative_launch.get()));
  enqueue_launch(queue, kernel, desc, arguments);
  device.last_cooperative_launch = cp::Event(fetch<cp_event_handle_t>(cpEnqueueRecordEvent, queue, 0));
}

[[gnu::noinline]] void launch_any(const void* function, Shape shape, void** arguments, Stream& stream) {
  require_valid(shape);
  if (shape.window.num_bytes == 0) shape.window = stream.window;
  const Kernel& kernel = kernel_to_launch(function, *stream.device);
  if (stream.capturing) return submit(stream, Launch(function, *stream.device, shape, arguments));
  in_order(stream,
           [&](cp_queue_handle_t queue) { enqueue_shape(queue, *stream.device, kernel, shape, arguments); });
}

void apply(const cudaLaunchAttribute& attribute, Shape& shape) {
  const cudaLaunchAttributeValue& value = attribute.val;
  switch (attribute.id) {
    case cudaLaunchAttributeCooperative:
      if (value.cooperative) shape.flags |= CP_LAUNCH_COOPERATIVE;
      return;
    case cudaLaunchAttributeProgrammaticStreamSerialization:
      if (value.programmaticStreamSerializationAllowed) shape.flags |= CP_LAUNCH_DEPENDENT;
      return;
    case cudaLaunchAttributeClusterDimension:
      shape.cluster = dim3(value.clusterDim.x, value.clusterDim.y, value.clusterDim.z);
      return;
    case cudaLaunchAttributeAccessPolicyWindow:
      shape.window = value.accessPolicyWindow;
      return;
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      return;  // Hints, which change no result.
  }
  refuse(cudaErrorNotSupported, cat("a launch cannot have the attribute ", attribute.id));
}

// The configurations that do not fit into the thread's state.
std::vector<Configuration>& deep_configurations() {
  thread_local std::vector<Configuration> deep;
  return deep;
}

}  // namespace

Launch::Launch(const void* function, const Device& device, const Shape& shape, void** given)
    : function(function), shape(shape), values(std::make_shared<std::vector<std::vector<char>>>()) {
  require_valid(shape);
  for (const size_t size : kernel_at(function, device).parameter_sizes) {
    const auto* value = static_cast<const char*>(given ? given[arguments.size()] : nullptr);
    require(value != nullptr);
    arguments.push_back(values->emplace_back(value, value + size).data());
  }
}

void Launch::replace_with(Launch other) {
  other.shape = {other.shape.grid, other.shape.block, other.shape.shared_bytes,
                 shape.flags,      shape.cluster,     shape.window};
  *this = std::move(other);
}

void enqueue(cp_queue_handle_t queue, const Device& device, const Launch& launch) {
  enqueue_shape(queue, device, kernel_at(launch.function, device), launch.shape, launch.arguments.data());
}

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t handle) {
  return answer([&] {
    Stream& stream = stream_of(handle);
    const int device = stream.device->number;
    const Kernel* kernel = recent_kernel(function, device).load(std::memory_order_acquire);
    if (!kernel || kernel->address != function || kernel->device != device || stream.capturing ||
        stream.window.num_bytes || is_empty(grid) || shared_bytes > UINT32_MAX) [[unlikely]] {
      return launch_any(function, {grid, block, shared_bytes}, arguments, stream);
    }
    cp_launch_desc_t desc{nullptr, to_cp(grid), to_cp(block), static_cast<uint32_t>(shared_bytes)};
    in_order(stream, [&](cp_queue_handle_t queue) { enqueue_launch(queue, *kernel, desc, arguments); });
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t handle) {
  return answer([&] {
    launch_any(function, {grid, block, shared_bytes, CP_LAUNCH_COOPERATIVE}, arguments, stream_of(handle));
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return answer([&] {
    require(config && (config->attrs || config->numAttrs == 0));
    Shape shape{config->gridDim, config->blockDim, config->dynamicSmemBytes};
    for (unsigned i = 0; i < config->numAttrs; ++i) apply(config->attrs[i], shape);
    launch_any(function, shape, arguments, stream_of(config->stream));
  });
}

// nvcc 13 asks for a kernel's handle once, and launches that. Here it is the kernel's address, so
// __cudaLaunchKernel is a second name of cudaLaunchKernel.
CP_EXPORT cudaError_t __cudaGetKernel(const void** handle, const void* function) {
  return answer([&] { at(handle) = function; });
}

CP_EXPORT int __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, void* stream) {
  return answer([&] {
    const Configuration pushed{grid, block, shared_bytes, static_cast<cudaStream_t>(stream)};
    if (this_thread.depth < this_thread.configurations.size()) [[likely]] {
      this_thread.configurations[this_thread.depth] = pushed;
    } else {
      deep_configurations().push_back(pushed);
    }
    ++this_thread.depth;
  });
}

CP_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                 cudaStream_t* stream) {
  const auto give = [&](const Configuration& popped) {
    *grid = popped.grid;
    *block = popped.block;
    *shared_bytes = popped.shared_bytes;
    *stream = popped.stream;
  };
  if (this_thread.depth == 0) [[unlikely]] {
    give({{0, 0, 0}, {0, 0, 0}});  // Clang's code launches whatever this returns.
    return this_thread.last_error = cudaErrorMissingConfiguration;
  }
  if (--this_thread.depth < this_thread.configurations.size()) [[likely]] {
    give(this_thread.configurations[this_thread.depth]);
  } else {
    give(deep_configurations().back());
    deep_configurations().pop_back();
  }
  return cudaSuccess;
}
