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
    auto event = core::Ref<Event>::make(context(), index(), flags, runtime_, nullptr);
    if (!knows_context_ || api.event_record(event->handle(), stream_) != success) {
      const Current current(runtime_.context());
      check(api.event_record(event->handle(), stream_), "recording an event");
    }
    if (events_read_their_stream) event->keep(owned_);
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

  // The driver's fills reach only memory that it knows.
  void fill_pageable(const core::Rows& to, std::string_view pattern) {
    wait();
    core::fill_on_host(to, pattern);
  }

  Runtime& runtime_;
  std::shared_ptr<Stream> owned_;
  bool knows_context_ = false;
  DriverStream stream_{};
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
