#include "common/event.hpp"

namespace cp::gpu {

bool completed(Result result, const char* what) {
  if (result != not_ready) check(result, what);
  return result == success;
}

Marker::~Marker() {
  if (owned_) runtime::finish("releasing an event", [&] { runtime_.return_event(event_, timed_); });
}

// An early marker has no follower. While its stream is being captured, the stream's early_work stands in.
DriverEvent Marker::watched() const {
  if (early_ && is_being_captured(stream_->get())) return stream_->early_work->watched();
  return relay_ ? follower_->event_ : event_;
}

void Marker::wait() {
  if (seen_done_) return;
  const Current current(runtime_.context());
  check_release(api.event_synchronize(watched()), "waiting for an event");
  if (early_) seen_done_ = true;
}

bool Marker::is_done() {
  if (seen_done_) return true;
  const Current current(runtime_.context());
  if (relay_ && is_done_at_source()) return true;
  const Result result = api.event_query(watched());
  const bool done = result == shut_down || completed(result, "asking about an event");
  if (done && early_) seen_done_ = true;
  return done;
}

// Asks the event itself, if that is safe: its follower lags, but a wait for a stream must leave it done.
bool Marker::is_done_at_source() {
  const std::scoped_lock lock(relay_->mutex);
  if (!done_at_source_ && relay_->source && !is_being_captured(relay_->source))
    done_at_source_ = api.event_query(event_) == success;
  return done_at_source_;
}

void Marker::record(DriverStream stream, std::shared_ptr<Stream> owner) {
  check_release(api.event_record(event_, stream), "recording an event");
  relay_.reset();
  early_ = false;
  seen_done_ = false;
  if (events_read_their_stream) stream_ = std::move(owner);
}

void Marker::hold_back(DriverStream stream) const {
  check(api.stream_wait_event(stream, watched(), 0), "enqueueing a wait");
}

void Marker::pass_through(std::shared_ptr<Relay> relay) {
  if (!follower_) follower_ = std::make_unique<Marker>(runtime_);
  hold_back(relay->stream->get());
  follower_->record(relay->stream->get(), nullptr);
  done_at_source_ = false;
  relay_ = std::move(relay);
}

double Event::seconds_since(runtime::Event& start) {
  const Current current(runtime_.context());
  float milliseconds = 0;
  check(api.event_elapsed(&milliseconds, static_cast<Event&>(start).marker_.handle(), marker_.handle()),
        "timing events");
  return milliseconds / 1e3;
}

EventShelf::~EventShelf() {
  for (Event* event : slots_) {
    if (event) event->drop();
  }
}

void EventShelf::offer(Event& event) {
  event.retain();
  for (auto& slot : slots_) {
    if (Event* empty = nullptr; !slot && slot.compare_exchange_strong(empty, &event)) return;
  }
  event.drop();
}

std::shared_ptr<Stream> Runtime::relay_stream(DriverStream source) {
  const std::scoped_lock lock(relays_mutex_);
  std::erase_if(relay_streams_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Stream> stream = relay_streams_[source].lock();
  if (!stream) relay_streams_[source] = stream = std::make_shared<Stream>();
  return stream;
}

runtime::Event& Runtime::import_event(runtime::Context& context, uint32_t index, void* native,
                                      cp_event_flags_t flags) {
  return *new Event(context, index, flags, *this, static_cast<DriverEvent>(native));
}

}  // namespace cp::gpu
