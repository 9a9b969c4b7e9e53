// The API's calls on streams.
#include <algorithm>

#include "frontends/runtime/stream.hpp"

using namespace cp::runtime_api;

namespace {

struct Callback {
  static void run(void* data) {
    const std::unique_ptr<Callback> callback(static_cast<Callback*>(data));
    callback->function(callback->stream, cudaSuccess, callback->data);
  }

  cudaStreamCallback_t function;
  cudaStream_t stream;
  void* data;
};

// CUDA's numbers fall as the priority rises.
int greatest_priority(const Device& device) {
  return -static_cast<int>(device.property_or_zero(CP_DEVICE_PROPERTY_MAX_QUEUE_PRIORITY));
}

}  // namespace

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return answer([&] {
    const int highest = greatest_priority(current_device());
    if (least) *least = 0;
    if (greatest) *greatest = highest;
  });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* handle, unsigned flags, int priority) {
  return answer([&] {
    require(handle && flags <= cudaStreamNonBlocking);
    Device& device = current_device();
    priority = priority < 0 ? std::max(priority, greatest_priority(device)) : 0;
    *handle = create_stream(device, flags, priority).handle;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  return cudaStreamCreateWithPriority(handle, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* handle) { return cudaStreamCreateWithPriority(handle, 0, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return answer([&] {
    require(handle && handle != cudaStreamLegacy && handle != cudaStreamPerThread,
            cudaErrorInvalidResourceHandle);
    destroy_stream(stream_of(handle));
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return answer([&] { synchronize(stream_of(handle)); });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return answer([&] {
    Stream& stream = stream_of(handle);
    stream.device->require_healthy();
    if (stream.capturing) open(stream);
    const auto is_done = [](const Stream* asked) { return fetch<bool>(cpQueueIsDone, asked->queue.get()); };
    bool done = is_done(&stream);
    if (stream.is_legacy) {
      const std::scoped_lock lock(order_mutex());
      for (const Stream* other : streams_of(*stream.device)) done = done && (!other->ahead || is_done(other));
    }
    return done ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return answer([&] { at(flags) = stream_of(handle).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return answer([&] { at(priority) = stream_of(handle).priority; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t handle, int* device) {
  return answer([&] { at(device) = stream_of(handle).device->number; });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return answer([&] { at(id) = stream_of(handle).id; });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaLaunchAttributeID attribute,
                                   const cudaLaunchAttributeValue* value) {
  return answer([&] {
    Stream& stream = stream_of(handle);
    if (attribute != cudaLaunchAttributeAccessPolicyWindow)
      refuse(cudaErrorNotSupported, cp::cat("a stream's attribute ", attribute, " cannot be set"));
    const cudaAccessPolicyWindow& window = at(value).accessPolicyWindow;
    require(window.num_bytes <= stream.device->property(CP_DEVICE_PROPERTY_MAX_L2_WINDOW_BYTES) ||
            !stream.device->has(CP_FEATURE_L2_WINDOW));
    stream.window = window;
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaLaunchAttributeID attribute,
                                   cudaLaunchAttributeValue* value) {
  return answer([&] {
    const Stream& stream = stream_of(handle);
    if (attribute == cudaLaunchAttributePriority) {
      at(value).priority = stream.priority;
    } else {
      require(attribute == cudaLaunchAttributeAccessPolicyWindow);
      at(value).accessPolicyWindow = stream.window;
    }
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return answer([&] {
    require(function != nullptr);
    submit(stream_of(handle), cudaHostNodeParams{function, data});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t function, void* data,
                                  unsigned flags) {
  return answer([&] {
    require(function && flags == 0);
    in_order(stream_of(handle), [&](cp_queue_handle_t queue) {
      std::unique_ptr<Callback> callback(new Callback{function, handle, data});
      cp::check(cpEnqueueHostFunction(queue, Callback::run, callback.get()));
      std::ignore = callback.release();
    });
  });
}
