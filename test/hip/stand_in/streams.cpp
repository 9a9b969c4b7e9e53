// HIP's calls about streams and events.
#include "state.hpp"

namespace cp::hip {
namespace {

using Events = Live<stand_in::Event>;
using stand_in::require_relaxed;

// HIP looks at the capture status of the event's stream, without asking whether that still exists.
stand_in::Event& event_with_stream(Event* handle) {
  stand_in::Event& event = Events::get(handle);
  stream_of(event.stream).require_no_capture("an event's use ends the capture of its stream");
  return event;
}

}  // namespace

stand_in::Stream& stream_of(void* handle) {
  return handle ? Live<stand_in::Stream>::get(handle) : stand_in::default_stream(current_device());
}

stand_in::Stream& stream_of_current_device(Stream* handle) {
  stand_in::Stream& stream = stream_of(handle);
  rule(stream.device == current_device(), invalid_handle, "the stream is not of the current device");
  return stream;
}

Result hipStreamCreateWithFlags(Stream** stream, unsigned flags) {
  return result_of([&] {
    Live<stand_in::Stream>::add(stream,
                                stand_in::make_stream(current_device(), flags == stream_non_blocking));
  });
}

Result hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 1;
  *greatest = -1;
  return success;
}

Result hipStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
  const Result checked = result_of([&] { rule(priority == -1, invalid_value, "a priority raises nothing"); });
  return checked == success ? hipStreamCreateWithFlags(stream, flags) : checked;
}

Result hipStreamDestroy(Stream* stream) {
  return result_of([&] { stand_in::destroy_stream(stream); });
}

Result hipStreamGetDevice(Stream* stream, int* device) {
  return result_of([&] { *device = stream_of(stream).device; });
}

Result hipStreamQuery(Stream* stream) {
  return result_of([&] {
    require_relaxed();
    stream_of(stream).require_idle();
  });
}

Result hipStreamSynchronize(Stream* stream) {
  return result_of([&] {
    require_relaxed();
    stream_of(stream).wait();
  });
}

Result hipStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  return result_of([&] {
    rule(flags == 0, invalid_value, "a wait's flags are not 0");
    event_with_stream(event).hold_back(stream_of(stream));
  });
}

Result hipLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
  return result_of([&] { stream_of_current_device(stream).submit(stand_in::host_node(function, data)); });
}

Result hipEventCreateWithFlags(Event** event, unsigned flags) {
  Events::add(event, std::make_unique<stand_in::Event>(
                         stand_in::Event{current_device(), !(flags & event_without_timing)}));
  return success;
}

Result hipEventDestroy(Event* event) {
  return result_of([&] { Events::take(event); });
}

Result hipEventRecord(Event* handle, Stream* stream) {
  return result_of([&] {
    stand_in::Event& event = Events::get(handle);
    event.record(stream_of_current_device(stream));
    event.stream = stream;
  });
}

Result hipEventQuery(Event* event) {
  return result_of([&] {
    require_relaxed();
    event_with_stream(event).require_done();
  });
}

Result hipEventSynchronize(Event* event) {
  return result_of([&] {
    require_relaxed();
    event_with_stream(event).wait();
  });
}

Result hipEventElapsedTime(float* milliseconds, Event* start, Event* end) {
  return result_of([&] { *milliseconds = Events::get(end).milliseconds_since(Events::get(start)); });
}

}  // namespace cp::hip
