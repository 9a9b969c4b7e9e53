// The driver's events: as the runtime's markers, and as the application's events.
#pragma once

#include "common/runtime.hpp"
#include "runtime/queue/event.hpp"

namespace cp::gpu {

// Whether a query said done. Any answer but that and "not ready" is thrown.
bool completed(Result result, const char* what);

// Where a query reads its event's stream, the application must still be free to destroy or capture a stream
// that it has. So each event there gets a follower in this second stream, which the application does not
// know.
struct Relay {
  explicit Relay(DriverStream followed) : source(followed) {}

  const Stream stream;
  std::mutex mutex;
  DriverStream source;  // Null once its queue has ended, after which it may be destroyed.
};

// One of the runtime's spare events, or else the application's own.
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

  // These need the context to be current. `owner` is null for a stream that is not libcp's.
  void record(DriverStream stream, std::shared_ptr<Stream> owner);
  // Makes the stream's later commands wait for it.
  void hold_back(DriverStream stream) const;
  // After record(): gives it a follower.
  void pass_through(std::shared_ptr<Relay> relay);

 private:
  DriverEvent watched() const { return relay_ ? follower_->event_ : event_; }
  bool is_done_at_source();

  Runtime& runtime_;
  bool timed_;
  bool owned_;
  DriverEvent event_;
  std::shared_ptr<Stream> stream_;  // Only where events read their stream.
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

// A few events that one queue keeps a reference to. Once their users have released them they serve again, at
// the cost of one atomic operation.
class EventShelf {
 public:
  EventShelf() = default;
  EventShelf(const EventShelf&) = delete;
  EventShelf& operator=(const EventShelf&) = delete;
  ~EventShelf();

  // Returns one reference, or null if all are in use.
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
