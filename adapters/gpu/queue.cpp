// Queues are streams, and events are the driver's.
#include "core/queue.hpp"

#include "core/event.hpp"
#include "core/kernel.hpp"
#include "gpu/module.hpp"
#include "gpu/transfer.hpp"

namespace cp::gpu {
namespace {

std::atomic<bool> host_functions_used = false;

bool completed(Result result, const char* what) {
  if (result != not_ready) check(result, what);
  return result == success;
}

class Event final : public core::Event {
 public:
  // With no native event, one is taken from the runtime's spares.
  Event(core::Context& context, uint32_t index, cp_event_flags_t flags, Runtime& runtime, DriverEvent native)
      : core::Event(context, index, flags),
        runtime_(runtime),
        owned_(!native),
        event_(native ? native : runtime.take_event(timed())) {}

  ~Event() override {
    if (owned_) core::finish("releasing an event", [&] { runtime_.return_event(event_, timed()); });
  }

  void wait() override { check(api.event_synchronize(event_), "waiting for an event"); }
  bool is_done() override { return completed(api.event_query(event_), "asking about an event"); }
  void* native() const override { return event_; }
  DriverEvent handle() const { return event_; }
  void keep(std::shared_ptr<Stream> stream) { stream_ = std::move(stream); }

  double seconds_since(core::Event& start) override {
    const Current current(runtime_.context());
    float milliseconds = 0;
    check(api.event_elapsed(&milliseconds, static_cast<Event&>(start).event_, event_), "timing events");
    return milliseconds / 1e3;
  }

 private:
  Runtime& runtime_;
  bool owned_;
  DriverEvent event_;
  std::shared_ptr<Stream> stream_;
};

// A few events that one queue keeps a reference to. Once their users have released them they serve again, at
// the cost of one atomic operation.
class EventShelf {
 public:
  EventShelf() = default;
  EventShelf(const EventShelf&) = delete;
  EventShelf& operator=(const EventShelf&) = delete;
  ~EventShelf() {
    for (Event* event : slots_) {
      if (event) event->release();
    }
  }

  // Returns one reference, or null if all are in use.
  Event* claim() {
    for (const auto& slot : slots_) {
      Event* event = slot.load(std::memory_order_acquire);
      if (!event || event->claim()) return event;
    }
    return nullptr;
  }

  void offer(Event& event) {
    event.retain();
    for (auto& slot : slots_) {
      if (Event* empty = nullptr; !slot && slot.compare_exchange_strong(empty, &event)) return;
    }
    event.release();
  }

 private:
  std::array<std::atomic<Event*>, 4> slots_{};
};

class Queue final : public core::Queue {
 public:
  Queue(core::Context& context, uint32_t index, Runtime& runtime, std::optional<DriverStream> imported)
      : core::Queue(context, index), runtime_(runtime) {
    const Current current(runtime_.context());
    if (!imported) owned_ = std::make_shared<Stream>();
    stream_ = imported ? *imported : owned_->get();
    if (imported) runtime_.context().require_stream(stream_);
    knows_context_ = stream_knows_context(stream_);
  }

  ~Queue() override {
    if (!owned_) return;
    core::finish("releasing a queue", [&] {
      const Current current(runtime_.context());
      const Result waited = api.stream_synchronize(stream_);
      owned_.reset();
      check_release(waited, "waiting for a queue");
    });
  }

  // A stream carries its context, so the usual launch is one driver call. If that fails, nothing was
  // enqueued, and the careful way tries again and finds the cause.
  void launch(core::Function& function, const cp_launch_desc_t& desc) override {
    auto& own = static_cast<Function&>(function);
    if (!knows_context_ || desc.next || desc.flags) [[unlikely]]
      return launch_carefully(own, desc);
    if (launch_plainly(own, desc) == success) [[likely]]
      return;
    launch_carefully(own, desc);
  }

  void copy(const core::Rows& to, const core::Rows& from) override {
    // The driver reads a pageable source during the call, which may be before an earlier command writes it.
    const bool may_be_written = host_functions_used || has(CP_FEATURE_PAGEABLE_ACCESS);
    if (may_be_written && context().memory().describe(from.start).kind == CP_MEMORY_KIND_PAGEABLE) wait();
    const Current current(runtime_.context());
    copy_rows(stream_, to, from);
  }

  void fill(const core::Rows& to, std::string_view pattern) override {
    if (context().memory().describe(to.start).kind == CP_MEMORY_KIND_PAGEABLE)
      return fill_pageable(to, pattern);
    const Current current(runtime_.context());
    fill_rows(stream_, to, pattern);
  }

  void prefetch(const void* pointer, size_t size, const core::Device* location) override {
    const Current current(runtime_.context());
    check(prefetch_range(stream_, pointer, size, static_cast<const Device*>(location)), "prefetching");
  }

  void call(cp_host_function_t function, void* data) override {
    host_functions_used = true;
    const Current current(runtime_.context());
    check(api.launch_host_function(stream_, function, data), "enqueueing a host function");
  }

  core::Event& record(cp_event_flags_t flags) override {
    Event* spare = shelf_for(flags).claim();
    auto event = core::Ref<Event>::adopt(spare ? *spare : new_event(flags));
    if (!knows_context_ || api.event_record(event->handle(), stream_) != success) [[unlikely]]
      record_carefully(*event);
    return event.detach();
  }

  void wait_for(core::Event& event) override {
    const Current current(runtime_.context());
    check(api.stream_wait_event(stream_, static_cast<Event&>(event).handle(), 0), "enqueueing a wait");
  }

  void wait() override {
    const Current current(runtime_.context());
    check(api.stream_synchronize(stream_), "waiting for a queue");
  }

  bool is_done() override {
    const Current current(runtime_.context());
    return completed(api.stream_query(stream_), "asking about a queue");
  }

  void* native() const override { return stream_; }

 private:
  Result launch_plainly(const Function& function, const cp_launch_desc_t& desc) const {
    return api.launch(function.handle(), desc.grid.x, desc.grid.y, desc.grid.z, desc.block.x, desc.block.y,
                      desc.block.z, desc.shared_bytes, stream_, const_cast<void**>(desc.arguments), nullptr);
  }

  [[gnu::noinline]] void launch_carefully(Function& function, const cp_launch_desc_t& desc) {
    if (!driver_checks_shapes) core::require_fit(device(), function, desc);
    const Current current(runtime_.context());
    const Result result = desc.next || desc.flags
                              ? runtime_.context().launch_with_attributes(stream_, function.handle(), desc)
                              : launch_plainly(function, desc);
    if (result == success) return;
    core::require_fit(device(), function, desc);
    raise_launch(result, function.info->symbol, desc);
  }

  EventShelf& shelf_for(cp_event_flags_t flags) { return shelves_[(flags & CP_EVENT_TIMED) != 0]; }

  [[gnu::noinline]] Event& new_event(cp_event_flags_t flags) {
    auto* event = new Event(context(), index(), flags, runtime_, nullptr);
    if (events_read_their_stream) event->keep(owned_);
    shelf_for(flags).offer(*event);
    return *event;
  }

  [[gnu::noinline]] void record_carefully(const Event& event) {
    const Current current(runtime_.context());
    check(api.event_record(event.handle(), stream_), "recording an event");
  }

  // The driver's fills reach only memory that it knows.
  void fill_pageable(const core::Rows& to, std::string_view pattern) {
    wait();
    core::fill_on_host(to, pattern);
  }

  Runtime& runtime_;
  std::shared_ptr<Stream> owned_;
  bool knows_context_ = false;
  DriverStream stream_{};
  std::array<EventShelf, 2> shelves_;  // Without timing, and with it.
};

}  // namespace

core::Queue& Runtime::create_queue(core::Context& context, uint32_t index) {
  return *new Queue(context, index, *this, std::nullopt);
}

core::Queue& Runtime::import_queue(core::Context& context, uint32_t index, void* native) {
  return *new Queue(context, index, *this, static_cast<DriverStream>(native));
}

core::Event& Runtime::import_event(core::Context& context, uint32_t index, void* native,
                                   cp_event_flags_t flags) {
  return *new Event(context, index, flags, *this, static_cast<DriverEvent>(native));
}

}  // namespace cp::gpu
