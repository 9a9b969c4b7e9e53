// Events. libcp's mark one point once, so each record makes a new one.
#include "frontends/runtime/capture.hpp"
#include "frontends/runtime/handles.hpp"

namespace cp::runtime_api {

// What was recorded last is under order_mutex().
struct Event {
  bool is_timed() const { return !(flags & cudaEventDisableTiming); }

  unsigned flags = 0;
  const Device* device = nullptr;
  cp::Event point;
  std::shared_ptr<Capture> capture;  // It was recorded in this capture instead, after these nodes.
  std::vector<Node*> nodes;
};

namespace {

using Events = Handles<cudaEvent_t, Event, cudaErrorInvalidResourceHandle>;

// Empty if the event was never recorded.
cp::Event point_of(const Event& event) {
  const std::scoped_lock lock(order_mutex());
  if (event.capture && event.capture->is_active()) invalidate(*event.capture, cudaErrorCapturedEvent);
  require(!event.capture);
  if (event.device) event.device->require_healthy();
  return event.point;
}

}  // namespace

std::shared_ptr<Event> event_of(cudaEvent_t handle) { return Events::find(handle); }

void enqueue(cp_queue_handle_t queue, const Device& device, const RecordEvent& record) {
  Event& event = *record.event;
  const cp_event_flags_t flags = event.is_timed() ? CP_EVENT_TIMED : 0;
  cp::Event point(fetch<cp_event_handle_t>(cpEnqueueRecordEvent, queue, flags));
  std::shared_ptr<Capture> capture;
  const std::scoped_lock lock(order_mutex());
  event.device = &device;
  std::swap(event.point, point);
  std::swap(event.capture, capture);
}

void enqueue(cp_queue_handle_t queue, const Device& /*device*/, const WaitEvent& wait) {
  if (const cp::Event point = point_of(*wait.event)) check(cpEnqueueWaitEvent(queue, point.get()));
}

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  constexpr unsigned fences_of_hip = 0xe0000000;  // They ask for the fence that every event has, or for less.
  return answer([&] {
    require(handle && !(flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | fences_of_hip)));
    machine();
    *handle = Events::add(std::make_shared<Event>(Event{.flags = flags}));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* handle) { return cudaEventCreateWithFlags(handle, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return answer([&] { Events::remove(handle); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t handle, cudaStream_t stream_handle, unsigned flags) {
  return answer([&] {
    require(flags <= cudaEventRecordExternal);
    std::shared_ptr<Event> event = event_of(handle);
    Stream& stream = stream_of(stream_handle);
    if (!stream.capturing || flags) return submit(stream, RecordEvent{std::move(event)});
    const std::scoped_lock lock(order_mutex());
    event->capture = stream.capture;
    event->nodes = stream.last_nodes;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream) {
  return cudaEventRecordWithFlags(handle, stream, 0);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream_handle, cudaEvent_t handle, unsigned flags) {
  return answer([&] {
    require(flags <= cudaEventWaitExternal);
    std::shared_ptr<Event> event = event_of(handle);
    Stream& stream = stream_of(stream_handle);
    if (flags == cudaEventWaitDefault) {
      const std::scoped_lock lock(order_mutex());
      if (event->capture && event->capture->is_active())
        return join_capture(stream, event->capture, event->nodes);
      if (stream.capture && event->point) invalidate(*stream.capture, cudaErrorStreamCaptureIsolation);
      if (stream.capture) return;
    }
    submit(stream, WaitEvent{std::move(event)});
  });
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return answer([&] {
    const cp::Event point = point_of(*event_of(handle));
    return !point || fetch<bool>(cpEventIsDone, point.get()) ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return answer([&] {
    if (const cp::Event point = point_of(*event_of(handle))) point.wait();
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start_handle, cudaEvent_t end_handle) {
  return answer([&] {
    require(milliseconds != nullptr);
    const auto timed_point = [](cudaEvent_t handle) {
      const std::shared_ptr<Event> event = event_of(handle);
      cp::Event point = point_of(*event);
      require(point && event->is_timed(), cudaErrorInvalidResourceHandle);
      return point;
    };
    double seconds = 0;
    const cp_result_t result =
        cpEventGetElapsed(timed_point(start_handle).get(), timed_point(end_handle).get(), &seconds);
    if (result == CP_RESULT_ERROR_NOT_READY) return cudaErrorNotReady;
    require(result != CP_RESULT_ERROR_INVALID_ARGUMENT, cudaErrorInvalidResourceHandle);
    cp::check(result);
    *milliseconds = static_cast<float>(seconds * 1000);
    return cudaSuccess;
  });
}
