#include <array>
#include <chrono>
#include <future>
#include <utility>

#include "state.hpp"
#include "support/error.hpp"

namespace cp::hip {

using Clock = std::chrono::steady_clock;

struct Event {
  int device;
  bool timed;
  std::shared_future<Clock::time_point> last;  // A wait keeps the record that it saw.
  Stream* stream = nullptr;

  bool done() const { return !last.valid() || last.wait_for(Clock::duration{}) == std::future_status::ready; }
};

namespace {

struct Shared {
  std::mutex mutex;
  std::condition_variable progress;
  std::array<bool, device_count> faulted{};
  std::array<std::set<uint64_t>, device_count> pending;  // The numbers of each device's commands.
  uint64_t next = 0;
};

Shared& shared() {
  static Shared& state = *new Shared;
  return state;
}

thread_local bool on_worker = false;

// HIP looks at the capture status of the event's stream, without asking whether that still exists.
Event& event_with_stream(Event* handle) {
  Event& event = Live<Event>::get(handle);
  rule(!stream_of(event.stream).capture, capture_unsupported,
       "an event's use ends the capture of its stream");
  return event;
}

}  // namespace

Stream::Stream(int device) : device(device), worker_([this] { work(); }) {}

Stream::~Stream() {
  {
    const std::scoped_lock lock(shared().mutex);
    ending_ = true;
    wake_.notify_one();
  }
  worker_.join();
}

void Stream::work() {
  on_worker = true;
  std::unique_lock lock(shared().mutex);
  for (;;) {
    wake_.wait(lock, [&] { return ending_ || !commands_.empty(); });
    if (commands_.empty()) return;
    std::function<void()> command = std::move(commands_.front());
    commands_.pop_front();
    lock.unlock();
    command();
    lock.lock();
  }
}

void Stream::enqueue(std::function<void()> command) {
  rule(!on_worker, not_supported, "a host function called HIP");
  rule(!capture, capture_unsupported, "a captured stream is given a command that no graph holds");
  Shared& state = shared();
  const std::scoped_lock lock(state.mutex);
  state.pending[device].insert(state.next);
  commands_.emplace_back([this, &state, number = state.next++, command = std::move(command)]() mutable {
    bool faulted = false;
    try {
      std::exchange(command, nullptr)();
    } catch (const Error&) {
      faulted = true;
    }
    const std::scoped_lock ended(state.mutex);
    state.faulted[device] |= faulted;
    state.pending[device].erase(number);
    ++done_;
    state.progress.notify_all();
  });
  ++enqueued_;
  wake_.notify_one();
}

void Stream::wait() {
  rule(!on_worker, not_supported, "a host function called HIP");
  rule(!capture, capture_unsupported, "a captured stream is waited for");
  std::unique_lock lock(shared().mutex);
  shared().progress.wait(lock, [this, wanted = enqueued_] { return done_ >= wanted; });
  expect(!shared().faulted[device], launch_failure);
}

bool Stream::idle() {
  const std::scoped_lock lock(shared().mutex);
  return done_ == enqueued_;
}

void wait_for_device(int device) {
  std::unique_lock lock(shared().mutex);
  const std::set<uint64_t>& pending = shared().pending[device];
  shared().progress.wait(lock,
                         [&, end = shared().next] { return pending.empty() || *pending.begin() >= end; });
}

Stream& stream_of(Stream* handle) {
  if (handle) return Live<Stream>::get(handle);
  static const std::array<Stream*, device_count> defaults{new Stream(0), new Stream(1)};
  return *defaults[current_device()];
}

Stream& stream_of_current_device(Stream* handle) {
  Stream& stream = stream_of(handle);
  rule(stream.device == current_device(), invalid_handle, "the stream is not of the current device");
  return stream;
}

Result hipStreamCreateWithFlags(Stream** stream, unsigned flags) {
  return call([&] {
    rule(flags == stream_non_blocking, not_supported, "a blocking stream would wait for the default one");
    *stream = Live<Stream>::add(std::make_unique<Stream>(current_device()));
  });
}

Result hipStreamDestroy(Stream* stream) {
  return call([&] {
    rule(!stream_of(stream).capture, capture_unsupported, "a captured stream is destroyed");
    Live<Stream>::take(stream);
  });
}

Result hipStreamGetDevice(Stream* stream, int* device) {
  return call([&] { *device = stream_of(stream).device; });
}

Result hipStreamQuery(Stream* stream) {
  return call([&] {
    require_relaxed();
    rule(!stream_of(stream).capture, capture_unsupported, "a captured stream is queried");
    expect(stream_of(stream).idle(), not_ready);
  });
}

Result hipStreamSynchronize(Stream* stream) {
  return call([&] {
    require_relaxed();
    stream_of(stream).wait();
  });
}

Result hipStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  return call([&] {
    const auto& last = event_with_stream(event).last;
    rule(flags == 0 && last.valid(), invalid_value, "the event was never recorded, or the flags are not 0");
    stream_of(stream).enqueue([last] { last.wait(); });
  });
}

Result hipLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
  return call([&] {
    stream_of_current_device(stream).submit([=](Stream& on) { on.enqueue([=] { function(data); }); });
  });
}

Result hipEventCreateWithFlags(Event** event, unsigned flags) {
  *event =
      Live<Event>::add(std::make_unique<Event>(Event{current_device(), !(flags & event_without_timing)}));
  return success;
}

Result hipEventDestroy(Event* event) {
  return call([&] { Live<Event>::take(event); });
}

Result hipEventRecord(Event* event, Stream* handle) {
  return call([&] {
    Stream& stream = stream_of_current_device(handle);
    rule(Live<Event>::get(event).device == stream.device, invalid_handle, "the event is of another device");
    const auto reached = std::make_shared<std::promise<Clock::time_point>>();
    event->last = reached->get_future();
    event->stream = handle;
    stream.enqueue([reached] { reached->set_value(Clock::now()); });
  });
}

Result hipEventQuery(Event* event) {
  return call([&] {
    require_relaxed();
    expect(event_with_stream(event).done(), not_ready);
  });
}

Result hipEventSynchronize(Event* event) {
  return call([&] {
    require_relaxed();
    if (const auto last = event_with_stream(event).last; last.valid()) last.wait();
  });
}

Result hipEventElapsedTime(float* milliseconds, Event* start, Event* end) {
  return call([&] {
    for (Event* event : {start, end}) {
      rule(Live<Event>::get(event).timed && event->last.valid() && event->device == start->device,
           invalid_handle, "only recorded, timed events of one device have a time between them");
      expect(event->done(), not_ready);
    }
    *milliseconds = std::chrono::duration<float, std::milli>(end->last.get() - start->last.get()).count();
  });
}

}  // namespace cp::hip
