// Queues are streams.
#include "runtime/queue/queue.hpp"

#include "common/event.hpp"
#include "common/graph.hpp"
#include "common/module.hpp"
#include "common/transfer.hpp"
#include "runtime/program/kernel.hpp"
#include "runtime/queue/captured_graph.hpp"
#include "runtime/queue/host_function.hpp"

namespace cp::gpu {
namespace {

std::atomic<bool> host_functions_used = false;

// Stands for work that no event can follow any more, because its queue was released during a capture. It
// cannot be polled, only waited for. A wait for the device would end the capture; a free, for which both
// drivers wait for the device too, does not.
class WholeDevice final : public runtime::Marker {
 public:
  explicit WholeDevice(Runtime& runtime) : runtime_(runtime) {}

  void wait() override {
    // Not the device's own memory, which may be full.
    constexpr size_t size = 256;
    runtime_.free(CP_MEMORY_KIND_PINNED, runtime_.allocate(CP_MEMORY_KIND_PINNED, size, 0), size);
  }
  bool is_done() override {
    wait();
    return true;
  }

 private:
  Runtime& runtime_;
};

class Queue final : public runtime::Queue {
 public:
  Queue(runtime::Context& context, uint32_t index, Runtime& runtime, std::optional<DriverStream> imported,
        int driver_priority = 0)
      : runtime::Queue(context, index), runtime_(runtime) {
    const Current current(runtime_.context());
    if (!imported) owned_ = std::make_shared<Stream>(driver_priority);
    stream_ = imported ? *imported : owned_->get();
    if (imported) runtime_.context().require_stream(stream_);
    if (imported) imported_in_capture_ = capture_id(stream_);
    knows_context_ = stream_knows_context(stream_);
  }

  ~Queue() override {
    if (relay_) {
      const std::scoped_lock lock(relay_->mutex);
      relay_->source = nullptr;
    }
    if (!owned_) return;
    runtime::finish("releasing a queue", [&] {
      const Current current(runtime_.context());
      if (is_native_captured()) return captured_graph().keep(context(), owned_);
      const Result waited = api.stream_synchronize(stream_);
      owned_.reset();
      check_release(waited, "waiting for a queue");
    });
  }

  void launch(runtime::Function& function, const cp_launch_desc_t& desc) override {
    const bool plain = !desc.next && !desc.flags;
    if (plain && knows_context_ && launch_plainly(function, desc) == success) return;
    if (!driver_checks_shapes) runtime::require_fit(device(), function, desc);
    const Current current(runtime_.context());
    const Result result = plain ? launch_plainly(function, desc)
                                : runtime_.context().launch_with_attributes(
                                      stream_, static_cast<Function&>(function).handle(), desc);
    if (result == success) return;
    runtime::require_fit(device(), function, desc);
    raise_launch(result, function.info->symbol, desc);
  }

  void copy(const runtime::Rows& to, const runtime::Rows& from) override {
    // The driver reads a pageable source during the call, which may be before an earlier command writes it.
    const bool may_be_written = host_functions_used || has(CP_FEATURE_PAGEABLE_ACCESS);
    if (may_be_written && context().memory().describe(from.start).kind == CP_MEMORY_KIND_PAGEABLE) wait();
    const Current current(runtime_.context());
    StreamSteps steps(stream_);
    copy_rows(steps, to, from);
  }

  void fill(const runtime::Rows& to, std::string_view pattern) override {
    if (context().memory().describe(to.start).kind == CP_MEMORY_KIND_PAGEABLE)
      return fill_pageable(to, pattern);
    const Current current(runtime_.context());
    StreamSteps steps(stream_);
    fill_rows(steps, to, pattern);
  }

  void prefetch(const void* pointer, size_t size, const runtime::Device* location) override {
    const Current current(runtime_.context());
    const auto prefetch_on = [&](DriverStream stream) {
      check(prefetch_range(stream, pointer, size, static_cast<const Device*>(location)), "prefetching");
    };
    if (stream_ || default_stream_keeps_prefetches) return prefetch_on(stream_);
    const DriverStream detour = relay()->stream->get();
    Marker turn(runtime_);
    turn.record(stream_, nullptr);
    turn.hold_back(detour);
    prefetch_on(detour);
    turn.record(detour, nullptr);
    turn.hold_back(stream_);
  }

  void call(cp_host_function_t function, void* data) override {
    note_host_function();
    const Current current(runtime_.context());
    check(api.launch_host_function(stream_, function, data), "enqueueing a host function");
  }

  runtime::Event& record(cp_event_flags_t flags) override {
    Event* spare = shelf_for(flags).claim();
    auto event = runtime::Ref<Event>::adopt(spare ? *spare : new_event(flags));
    if (!knows_context_ || api.event_record(event->marker().handle(), stream_) != success) [[unlikely]]
      record_carefully(event->marker(), stream_);
    return event.detach();
  }

  void wait_for(runtime::Event& event) override {
    const Current current(runtime_.context());
    static_cast<Event&>(event).marker().hold_back(stream_);
  }

  void wait() override {
    require_no_capture();
    const Current current(runtime_.context());
    check(api.stream_synchronize(stream_), "waiting for a queue");
  }

  bool is_done() override {
    require_no_capture();
    const Current current(runtime_.context());
    return completed(api.stream_query(stream_), "asking about a queue");
  }

  void* native() const override { return stream_; }

  void prepare_handout() override {
    if (!events_read_their_stream || !owned_) return;
    const std::scoped_lock lock(handout_mutex_);
    if (owned_->early_work) return;
    runtime::require_outside_host_function();
    const Current current(runtime_.context());
    auto marker = std::make_shared<Marker>(runtime_);
    marker->record(stream_, nullptr);
    marker->pass_through(relay());
    owned_->early_work = std::move(marker);
  }

  std::shared_ptr<runtime::Marker> place_marker() override {
    auto marker = std::make_shared<Marker>(runtime_);
    record_carefully(*marker, stream_for_any_thread());
    return marker;
  }

  // Another thread may begin to capture an exposed stream at any time, and then a query ends the capture. A
  // record does not, unless it has to be passed through a second stream.
  bool is_surely_done() override {
    if (exposed() && !events_read_their_stream) return false;
    const Current current(runtime_.context());
    const Result result = api.stream_query(stream_for_any_thread());
    return result == shut_down || completed(result, "asking about a queue");
  }

  std::shared_ptr<runtime::Marker> leave() override {
    if (is_captured()) {
      // A queue that has known nothing but this capture has run nothing.
      if (imported_in_capture_ && imported_in_capture_ == capture_id(stream_)) return nullptr;
      return std::make_shared<WholeDevice>(runtime_);
    }
    if (!owned_) return is_surely_done() ? nullptr : place_marker();
    const Current current(runtime_.context());
    check_release(api.stream_synchronize(stream_), "waiting for a queue");
    return nullptr;
  }

 private:
  bool is_native_captured() override {
    if (knows_context_) return is_being_captured(stream_);
    const Current current(runtime_.context());
    return is_being_captured(stream_);
  }

  runtime::CapturedGraph& captured_graph() override {
    const Current current(runtime_.context());
    const std::scoped_lock lock(mutex_);
    return captures_.graph_of(stream_);
  }

  void require_no_capture() {
    if (is_captured())
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the queue's stream is being captured, so it cannot be waited for");
  }

  // Any thread may free memory, and the per-thread stream is another on each. The default one waits for all.
  DriverStream stream_for_any_thread() const { return is_per_thread(stream_) ? nullptr : stream_; }

  Result launch_plainly(runtime::Function& function, const cp_launch_desc_t& desc) const {
    return api.launch(static_cast<Function&>(function).handle(), desc.grid.x, desc.grid.y, desc.grid.z,
                      desc.block.x, desc.block.y, desc.block.z, desc.shared_bytes, stream_,
                      const_cast<void**>(desc.arguments), nullptr);
  }

  // A stream carries its context, so the usual launch is one driver call. If that fails, nothing was
  // enqueued, and launch() tries again and finds the cause.
  QuickLaunch choose_quick_launch() const override {
    if (!knows_context_) return driver_checks_shapes ? launch_in_default_stream : decline_launch;
    return exposed() ? launch_at_once<true> : launch_at_once<false>;
  }

  template <bool may_be_captured>
  static int launch_at_once(runtime::Queue& queue, runtime::Function& function,
                            const cp_launch_desc_t& desc) {
    const auto& own = static_cast<Queue&>(queue);
    if (const int obstacle = may_be_captured ? capture_or_failure(own.stream_) : 0) [[unlikely]]
      return obstacle;
    return own.launch_plainly(function, desc);
  }

  static int launch_in_default_stream(runtime::Queue& queue, runtime::Function& function,
                                      const cp_launch_desc_t& desc) {
    const Current current(static_cast<Queue&>(queue).runtime_.context());
    return launch_at_once<true>(queue, function, desc);
  }

  EventShelf& shelf_for(cp_event_flags_t flags) { return shelves_[(flags & CP_EVENT_TIMED) != 0]; }

  [[gnu::noinline]] Event& new_event(cp_event_flags_t flags) {
    auto* event = new Event(context(), index(), flags, runtime_, nullptr);
    shelf_for(flags).offer(*event);
    return *event;
  }

  [[gnu::noinline]] void record_carefully(Marker& marker, DriverStream stream) {
    const Current current(runtime_.context());
    marker.record(stream, owned_);
    if (!events_read_their_stream) return;
    if (!exposed()) return marker.set_early();
    if (stream && !is_per_thread(stream) && !is_being_captured(stream)) marker.pass_through(relay());
  }

  const std::shared_ptr<Relay>& relay() {
    const std::scoped_lock lock(mutex_);
    if (!relay_) relay_ = std::make_shared<Relay>(runtime_, stream_);
    return relay_;
  }

  // The driver's fills reach only memory that it knows.
  void fill_pageable(const runtime::Rows& to, std::string_view pattern) {
    wait();
    runtime::fill_on_host(to, pattern);
  }

  Runtime& runtime_;
  std::shared_ptr<Stream> owned_;
  bool knows_context_ = false;
  DriverStream stream_{};
  uint64_t imported_in_capture_ = 0;
  std::mutex mutex_;
  std::mutex handout_mutex_;  // Taken before the other.
  std::shared_ptr<Relay> relay_;
  Captures captures_;
  std::array<EventShelf, 2> shelves_;  // Without timing, and with it.
};

}  // namespace

void note_host_function() { host_functions_used = true; }

runtime::Queue& Runtime::create_queue(runtime::Context& context, uint32_t index) {
  return *new Queue(context, index, *this, std::nullopt);
}

runtime::Queue& Runtime::create_urgent_queue(runtime::Context& context, uint32_t index, uint32_t priority) {
  return *new Queue(context, index, *this, std::nullopt, -static_cast<int>(priority));
}

runtime::Queue& Runtime::import_queue(runtime::Context& context, uint32_t index, void* native) {
  return *new Queue(context, index, *this, static_cast<DriverStream>(native));
}

}  // namespace cp::gpu
