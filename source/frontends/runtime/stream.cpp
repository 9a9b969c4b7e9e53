#include "frontends/runtime/stream.hpp"

#include <pthread.h>

#include <algorithm>

#include "frontends/runtime/capture.hpp"
#include "frontends/runtime/nvidia_driver.hpp"

namespace cp::runtime_api {
namespace {

struct Streams {
  struct OfDevice {
    Stream* legacy = nullptr;
    std::vector<Stream*> all;
  };

  std::mutex mutex;
  std::map<int, OfDevice> by_device;
  std::deque<Stream*> unused;  // The oldest is reused first.
  uint64_t last_id = 0;
};

Streams::OfDevice& group_of(const Device& device) { return global<Streams>().by_device[device.number]; }

void follow(const Stream& waiter, const Stream& leader) {
  const cp::Event event(fetch<cp_event_handle_t>(cpEnqueueRecordEvent, leader.queue.get(), 0));
  check(cpEnqueueWaitEvent(waiter.queue.get(), event.get()));
}

Queue new_queue(const Device& device, int priority) {
  const cp_queue_priority_t raised{nullptr, CP_EXTENSION_QUEUE_PRIORITY, static_cast<uint32_t>(-priority)};
  const cp_queue_desc_t desc{priority ? &raised : nullptr, device.get()};
  return Queue(fetch<cp_queue_handle_t>(cpQueueCreate, context(), &desc));
}

Queue queue_over(const Device& device, void* native) {
  return Queue(fetch<cp_queue_handle_t>(cpQueueImportNative, context(), device.get(), native));
}

std::shared_ptr<void> new_native_stream(const Device& device, unsigned flags, int priority) {
  const NvidiaDriver driver(device, "shared streams");
  void* made = nullptr;
  priority ? NvidiaDriver::call("cuStreamCreateWithPriority", &made, flags, priority)
           : NvidiaDriver::call("cuStreamCreate", &made, flags);
  return {made, [](void* stream) { answer([&] { NvidiaDriver::call("cuStreamDestroy_v2", stream); }); }};
}

// Needs the lock.
Stream& add_stream(Device& device, Queue queue, unsigned flags, int priority) {
  Streams& streams = global<Streams>();
  if (streams.unused.empty()) streams.unused.push_back(new Stream);
  Stream& stream = *group_of(device).all.emplace_back(streams.unused.front());
  streams.unused.pop_front();
  stream.handle = reinterpret_cast<cudaStream_t>(&stream);
  stream.queue = std::move(queue);
  stream.device = &device;
  stream.flags = flags;
  stream.priority = priority;
  stream.id = ++streams.last_id;
  stream.window = {};
  stream.ahead = false;
  stream.legacy_turns = 0;
  stream.state = Stream::State::live;
  return stream;
}

// Releasing a queue waits for it and cudaStreamDestroy must not, so a queue stays until its work has ended.
void release_finished(const Device& device) {
  std::vector<std::pair<std::shared_ptr<void>, Queue>> released_after_the_lock;
  const std::scoped_lock lock(order_mutex());
  std::erase_if(streams_of(device), [&](Stream* stream) {
    if (stream->state != Stream::State::destroyed) return false;
    bool done = false;
    if (cpQueueIsDone(stream->queue.get(), &done) == CP_RESULT_SUCCESS && !done) return false;
    released_after_the_lock.emplace_back(std::move(stream->native), std::move(stream->queue));
    stream->state = Stream::State::unused;
    global<Streams>().unused.push_back(stream);
    return true;
  });
}

Stream& legacy_stream(Device& device) {
  const std::scoped_lock lock(order_mutex());
  Stream*& legacy = group_of(device).legacy;
  if (!legacy) {
    legacy = &add_stream(device, shares_streams ? queue_over(device, nullptr) : new_queue(device, 0), 0, 0);
    legacy->is_legacy = true;
  }
  return *legacy;
}

// A thread's own default streams, by device. A thread_local object would end before the main thread's static
// destructors, which may still use them.
Stream& stream_of_thread(Device& device) {
  using Owned = std::map<int, Stream*>;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    const auto end = [](void* value) {
      const std::unique_ptr<Owned> owned(static_cast<Owned*>(value));
      for (const auto& [number, stream] : *owned) answer([stream = stream] { destroy_stream(*stream); });
    };
    require(pthread_key_create(&made, end) == 0, cudaErrorOperatingSystem);
    return made;
  }();
  if (!pthread_getspecific(key)) pthread_setspecific(key, new Owned);
  Owned& owned = *static_cast<Owned*>(pthread_getspecific(key));
  if (!owned.contains(device.number)) {
    release_finished(device);
    Queue queue = shares_streams ? queue_over(device, cudaStreamPerThread) : new_queue(device, 0);
    const std::scoped_lock lock(order_mutex());
    Stream& stream = add_stream(device, std::move(queue), 0, 0);
    owned[device.number] = &stream;
    stream.is_of_thread = true;
  }
  return *owned[device.number];
}

Stream& shared_stream(cudaStream_t handle) {
  const std::scoped_lock lock(order_mutex());
  for (const auto& [number, group] : global<Streams>().by_device) {
    for (Stream* stream : group.all) {
      if (stream->handle == handle && stream->state == Stream::State::live) return *stream;
    }
  }
  refuse(cudaErrorInvalidResourceHandle);
}

void open_legacy(Stream& legacy) {
  for (Stream* other : streams_of(*legacy.device)) {
    if (other == &legacy || !other->blocks()) continue;
    if (other->capture) invalidate(*other->capture, cudaErrorStreamCaptureImplicit);
    other->open = false;
    if (other->ahead) follow(legacy, *other);
    other->ahead = false;
  }
  ++legacy.legacy_turns;
}

void open_blocking(Stream& stream) {
  stream.ahead = true;
  Stream* legacy = legacy_stream_of(*stream.device);
  if (!legacy) return;
  legacy->open = false;
  if (stream.legacy_turns != legacy->legacy_turns) follow(stream, *legacy);
  stream.legacy_turns = legacy->legacy_turns;
}

}  // namespace

std::mutex& order_mutex() { return global<Streams>().mutex; }
std::vector<Stream*>& streams_of(const Device& device) { return group_of(device).all; }
Stream* legacy_stream_of(const Device& device) { return group_of(device).legacy; }

Stream& look_up_stream(cudaStream_t handle) {
  if (handle && handle != cudaStreamLegacy && handle != cudaStreamPerThread) return shared_stream(handle);
  Device& device = current_device();
  const bool own = handle == cudaStreamPerThread || (!handle && this_thread.per_thread_default);
  if (own) return stream_of_thread(device);
  Stream& legacy = legacy_stream(device);
  if (!handle) this_thread.default_stream = &legacy;
  return legacy;
}

void open(Stream& stream) {
  const std::scoped_lock lock(order_mutex());
  stream.device->require_healthy();
  if (stream.open) return;
  if (stream.capture) invalidate(*stream.capture, cudaErrorStreamCaptureUnsupported);
  // The driver keeps the order between its own streams.
  if (!shares_streams && stream.blocks()) stream.is_legacy ? open_legacy(stream) : open_blocking(stream);
  stream.open = stream.state == Stream::State::live;
}

void submit(Stream& stream, Operation operation) {
  if (stream.capturing) return add_to_capture(stream, std::move(operation));
  in_order(stream, [&](cp_queue_handle_t queue) { enqueue(queue, *stream.device, operation); });
}

Stream& create_stream(Device& device, unsigned flags, int priority) {
  release_finished(device);
  std::shared_ptr<void> native = shares_streams ? new_native_stream(device, flags, priority) : nullptr;
  Queue queue = native ? queue_over(device, native.get()) : new_queue(device, priority);
  const std::scoped_lock lock(order_mutex());
  Stream& stream = add_stream(device, std::move(queue), flags, priority);
  if (native) stream.handle = static_cast<cudaStream_t>(native.get());
  stream.native = std::move(native);
  return stream;
}

void destroy_stream(Stream& stream) {
  Device& device = *stream.device;
  {
    const std::scoped_lock lock(order_mutex());
    leave_capture(stream);
    stream.open = false;
    stream.is_of_thread = false;
    stream.state = Stream::State::destroyed;
  }
  release_finished(device);
}

void reset_streams(Device& device) {
  std::unique_lock lock(order_mutex());
  std::vector<Stream*> streams = streams_of(device);
  std::erase_if(streams, [](Stream* stream) {
    return stream->is_legacy || stream->is_of_thread || stream->state != Stream::State::live;
  });
  lock.unlock();
  for (Stream* stream : streams) destroy_stream(*stream);
}

void synchronize(Stream& stream) {
  stream.device->require_healthy();
  if (!stream.open && (stream.is_legacy || stream.capturing)) open(stream);
  check(cpQueueWait(stream.queue.get()));
}

void wait_for(Device& device) {
  if (shares_streams) {  // A library has streams of its own too.
    const NvidiaDriver driver(device, "shared streams");
    return NvidiaDriver::call("cuCtxSynchronize");
  }
  std::vector<Queue> queues;
  {
    const std::scoped_lock lock(order_mutex());
    for (const Stream* stream : streams_of(device)) queues.push_back(stream->queue);
  }
  for (const Queue& queue : queues) check(cpQueueWait(queue.get()));
}

void finish_all_work() noexcept {
  Machine* started = started_machine();
  if (!started) return;
  for (Device& device : started->devices) {
    try {
      wait_for(device);
    } catch (const Exception& failure) {
      if (failure.result() == CP_RESULT_ERROR_DEVICE_FAULT) code_of_exception();
    } catch (...) {
      code_of_exception();
    }
  }
}

void fail_lastingly(Device& device, cudaError_t code) {
  const std::scoped_lock lock(order_mutex());
  device.lasting_error = code;
  for (Stream* stream : streams_of(device)) stream->open = false;
  refuse(code);
}

}  // namespace cp::runtime_api
