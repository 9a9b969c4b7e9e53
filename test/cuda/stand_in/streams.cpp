// CUDA's calls about streams and events.
#include "modules.hpp"
#include "support/files.hpp"

using namespace stand_in;

namespace {

constexpr int greatest_priority = -5;

// For a call that needs the event's latest record to have really happened.
const Event& recorded(CUevent handle) {
  const Event& event = Live<Event>::get(handle);
  rule(!event.captured, CUDA_ERROR_CAPTURED_EVENT, "an event is used whose record went into a capture");
  return event;
}

void record_simulated_time(Event& event, Stream& stream) {
  const auto reached = std::make_shared<std::promise<Event::Clock::time_point>>();
  event.last = reached->get_future();
  stream.enqueue([reached] {
    static const int64_t cost = std::atoll(cp::environment("CUDA_STAND_IN_EVENT_COST").c_str());
    static std::atomic<int64_t> last_event = 0;
    if (last_event != simulated_nanoseconds) last_event = simulated_nanoseconds += cost;
    reached->set_value(Event::Clock::time_point(std::chrono::nanoseconds(simulated_nanoseconds)));
  });
}

[[gnu::noinline]] CUresult record(CUevent handle, CUstream on) {
  return call("cuEventRecord", plain, [&](Call& entry) {
    Event& event = Live<Event>::get(handle);
    Stream& stream = working_stream(on, entry);
    event.captured = stream.capture != nullptr;
    if (!event.captured) is_time_simulated() ? record_simulated_time(event, stream) : event.record(stream);
  });
}

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return call("cuStreamCreate", needs_context, [&](Call& entry) {
    Live<Stream>::add(stream, make_stream(entry.device, flags == CU_STREAM_NON_BLOCKING));
  });
}
CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return call("cuCtxGetStreamPriorityRange", needs_context, [&](Call&) {
    *least = 0;
    *greatest = greatest_priority;
  });
}
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return call("cuStreamCreateWithPriority", needs_context, [&](Call& entry) {
    rule(priority >= greatest_priority && priority < 0, CUDA_ERROR_INVALID_VALUE,
         "a priority raises nothing");
    Live<Stream>::add(stream, make_stream(entry.device, flags == CU_STREAM_NON_BLOCKING));
  });
}
CUresult cuStreamDestroy(CUstream stream) {
  return call("cuStreamDestroy", gives_back, [&](Call&) { destroy_stream(stream); });
}
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call("cuStreamGetCtx", plain,
              [&](Call& entry) { *context = context_of(working_stream(stream, entry).device); });
}
CUresult cuStreamQuery(CUstream stream) {
  return call("cuStreamQuery", unsafe, [&](Call& entry) { working_stream(stream, entry).require_idle(); });
}
CUresult cuStreamSynchronize(CUstream handle) {
  return call("cuStreamSynchronize", unsafe, [&](Call& entry) {
    Stream& stream = stream_of(handle);
    entry.device = stream.device;
    stream.wait();
  });
}
CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
  return call("cuStreamWaitEvent", plain, [&](Call& entry) {
    rule(flags == 0, CUDA_ERROR_INVALID_VALUE, "a wait's flags are not 0");
    Stream& stream = working_stream(handle, entry);
    // A graph here is one chain, so a record in it already comes before the wait.
    if (!stream.capture || !Live<Event>::get(event).captured) recorded(event).hold_back(stream);
  });
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return call("cuLaunchHostFunc", plain,
              [&](Call& entry) { submit(working_stream(stream, entry), entry, host_node(function, data)); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call("cuEventCreate", needs_context, [&](Call& entry) {
    Live<Event>::add(event, std::make_unique<Event>(Event{entry.device, !(flags & CU_EVENT_DISABLE_TIMING)}));
  });
}
CUresult cuEventDestroy(CUevent event) {
  return call("cuEventDestroy", gives_back, [&](Call&) { Live<Event>::take(event); });
}
CUresult cuEventRecord(CUevent event, CUstream stream) { return idle ? CUDA_SUCCESS : record(event, stream); }
CUresult cuEventQuery(CUevent event) {
  return call("cuEventQuery", unsafe, [&](Call&) { recorded(event).require_done(); });
}
CUresult cuEventSynchronize(CUevent event) {
  return call("cuEventSynchronize", unsafe, [&](Call&) { recorded(event).wait(); });
}

// The adapter binds it by the name that older drivers have too.
#undef cuEventElapsedTime
extern "C" [[gnu::visibility("default")]] CUresult cuEventElapsedTime(float* milliseconds, CUevent start,
                                                                      CUevent end) {
  return call("cuEventElapsedTime", unsafe,
              [&](Call&) { *milliseconds = recorded(end).milliseconds_since(recorded(start)); });
}
