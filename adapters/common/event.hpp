// The driver's events: as the runtime's markers, and as the application's events.
#pragma once

#include "common/runtime.hpp"
#include "runtime/queue/event.hpp"

namespace cp::gpu {

// Whether `result`, from a query of an event or stream, says done. Throws if it is an error.
bool completed(Result result, const char* what);

// A private stream, for a driver such as HIP whose event queries read the stream that recorded the event. The
// application may destroy or capture a stream that it holds, so each event on such a stream gets a
// "follower": a second event, recorded here after a wait for the first, which is watched instead.
struct Relay {
  Relay(Runtime& runtime, DriverStream followed) : stream(runtime.relay_stream(followed)), source(followed) {}

  const std::shared_ptr<Stream> stream;
  std::mutex mutex;
  DriverStream source;  // The followed stream. Null once its queue has ended, as it may then be destroyed.
};

// A driver's event: one borrowed from the Runtime's spares, or the application's own if `native` is given.
class Marker final : public runtime::Marker {
 public:
  explicit Marker(Runtime& runtime, bool timed = false, DriverEvent native = nullptr)
      : runtime_(runtime),
        timed_(timed),
        owned_(!native),
        event_(native ? native : runtime.take_event(timed)) {}
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker() override;

  void wait() override;
  bool is_done() override;
  DriverEvent handle() const { return event_; }

  // The next three need the context to be current. `owner` is null for a stream that is not libcp's.
  void record(DriverStream stream, std::shared_ptr<Stream> owner);
  // Makes the stream's later commands wait for this marker.
  void hold_back(DriverStream stream) const;
  // Records a follower in the relay's stream. Call it after record().
  void pass_through(std::shared_ptr<Relay> relay);

  // Notes that the marker is "early": the application did not have the stream yet. Call it after record().
  void set_early() { early_ = true; }

 private:
  DriverEvent watched() const;
  bool is_done_at_source();

  Runtime& runtime_;
  bool timed_;
  bool owned_;
  DriverEvent event_;
  std::shared_ptr<Stream> stream_;  // Kept alive only if events_read_their_stream.
  bool early_ = false;
  std::atomic<bool> seen_done_ = false;  // Only of an early marker, whose stand-in may be done later.
  std::shared_ptr<Relay> relay_;
  bool done_at_source_ = false;  // Guarded by the relay's mutex.
  std::unique_ptr<Marker> follower_;
};

class Event final : public runtime::Event {
 public:
  Event(runtime::Context& context, uint32_t index, cp_event_flags_t flags, Runtime& runtime,
        DriverEvent native)
      : runtime::Event(context, index, flags), runtime_(runtime), marker_(runtime, timed(), native) {}

  void wait() override { marker_.wait(); }
  bool is_done() override { return marker_.is_done(); }
  double seconds_since(runtime::Event& start) override;
  void* native() const override { return marker_.handle(); }
  Marker& marker() { return marker_; }

 private:
  Runtime& runtime_;
  Marker marker_;
};

// A few events that one queue keeps for reuse. Claiming one that its users released costs one atomic step.
class EventShelf {
 public:
  EventShelf() = default;
  EventShelf(const EventShelf&) = delete;
  EventShelf& operator=(const EventShelf&) = delete;
  ~EventShelf();

  // Returns a new reference to an event that no one else uses, or null if there is none.
  Event* claim() {
    for (const auto& slot : slots_) {
      Event* event = slot.load(std::memory_order_acquire);
      if (!event || event->claim()) return event;
    }
    return nullptr;
  }

  void offer(Event& event);

 private:
  std::array<std::atomic<Event*>, 4> slots_{};
};

}  // namespace cp::gpu
