#include "runtime/queue/queue.hpp"

#include "generated/runtime_api.hpp"
#include "runtime/queue/captured_graph.hpp"
#include "runtime/transfer/staging.hpp"

namespace cp::runtime {
namespace {

class EventMarker final : public Marker {
 public:
  explicit EventMarker(Ref<Event> event) : event_(std::move(event)) {}
  bool is_done() override { return event_->is_done(); }
  void wait() override { event_->wait(); }

 private:
  Ref<Event> event_;
};

cp_queue_handle_t hand_out(Queue& made, bool imported) {
  Ref<Queue> queue = Ref<Queue>::adopt(made);
  queue->context().in_flight().add(*queue);
  imported ? queue->expose() : queue->update_quick_launch();
  return handle_of(queue.detach());
}

}  // namespace

Queue::Queue(Context& context, uint32_t index)
    : OnDevice(context, index), activity_(context.in_flight().unsettled()) {}

Queue::~Queue() = default;

void Queue::end() noexcept {
  const Ref<Context> owner(context());
  // Retire these before remove(), while the queue can still take a marker for them.
  host_calls_.reset();
  staging_.reset();
  const bool waited = owner->in_flight().remove(*this);
  delete this;
  if (waited) owner->collect();
}

std::shared_ptr<Marker> Queue::place_marker() {
  return std::make_shared<EventMarker>(Ref<Event>::adopt(record(0)));
}

std::shared_ptr<Marker> Queue::leave() {
  wait();
  return nullptr;
}

// The count rises first, since a second thread may get the handle as soon as the flag is set.
void Queue::expose() {
  std::atomic<size_t>& unsettled = context().in_flight().unsettled();
  ++unsettled;
  if (exposed_.exchange(true)) --unsettled;
  update_quick_launch();
}

Queue::QuickLaunch Queue::choose_quick_launch() const {
  return [](Queue& queue, Function& function, const cp_launch_desc_t& desc) {
    queue.launch(function, desc);
    return 0;
  };
}

void Queue::update_quick_launch() {
  const std::scoped_lock lock(mutex_);
  quick_launch_ = recording() ? decline_launch : choose_quick_launch();
}

void Queue::keep_for_capture(Object& owner, const std::shared_ptr<const void>& object) {
  if (is_captured()) captured_graph().keep(owner, object);
}

void Queue::drain_after_failure() noexcept {
  const cp_result_t code = report_exception([](cp_result_t result, const char*) { return result; });
  // No wait is needed after these two errors, which refuse a command before any of it is enqueued.
  if (code == CP_RESULT_ERROR_INVALID_LAUNCH || code == CP_RESULT_ERROR_UNSUPPORTED) return;
  finish("waiting for a command that failed", [&] {
    if (!is_captured()) wait();
  });
}

void Queue::call_once(cp_host_function_t function, void* data) {
  std::unique_lock lock(mutex_);
  if (!host_calls_) host_calls_ = context().in_flight().share(std::make_shared<HostCalls>());
  while (!host_calls_->empty() && host_calls_->front()->begun) host_calls_->pop_front();
  const auto added = host_calls_->emplace_back(std::make_shared<HostCall>(function, data));
  lock.unlock();
  try {
    enqueue([&] { call(HostCall::run, added.get()); });
  } catch (...) {
    added->begun = true;  // It has run by now, or never will.
    throw;
  }
}

Staging& Queue::staging() {
  const std::scoped_lock lock(mutex_);
  if (!staging_) staging_ = std::make_unique<Staging>(*this);
  return *staging_;
}

void Queue::refuse_recording() {
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT,
       "the queue is recording a graph, which this call cannot be a part of");
}

void Queue::begin_recording() {
  require_outside_host_function();
  if (recording_.exchange(true)) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the queue is already recording");
  update_quick_launch();
}

std::vector<Command> Queue::end_recording() {
  require_outside_host_function();
  const std::scoped_lock lock(mutex_);
  if (!recording_.exchange(false)) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the queue is not recording");
  quick_launch_ = choose_quick_launch();
  return std::exchange(recorded_, {});
}

void Queue::submit(Command command) {
  require_outside_host_function();
  {
    const std::scoped_lock lock(mutex_);
    if (recording()) return recorded_.push_back(std::move(command));
  }
  enqueue([&] { command.enqueue(*this); });
}

void api::queue_create(Context& context, const cp_queue_desc_t* desc, cp_queue_handle_t& queue) {
  require_outside_host_function();
  const uint32_t index =
      context.index_of(unwrap_optional<Device>(desc ? desc->device : nullptr, "desc->device"));
  const auto* given =
      desc ? find_extension<cp_queue_priority_t>(desc->next, CP_EXTENSION_QUEUE_PRIORITY) : nullptr;
  const uint32_t priority = given ? given->priority : 0;
  if (const Device& device = context.device(index); priority && priority > device.highest_queue_priority()) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the priority is ", priority, "; the highest on ", device.label(),
         " is ", device.highest_queue_priority());
  }
  Runtime& runtime = *context.runtime(index);
  queue = hand_out(
      priority ? runtime.create_urgent_queue(context, index, priority) : runtime.create_queue(context, index),
      false);
}

void api::queue_import_native(Context& context, Device& device, void* native, cp_queue_handle_t& queue) {
  require_outside_host_function();
  const uint32_t index = context.index_of(&device);
  queue = hand_out(context.runtime(index)->import_queue(context, index, native), true);
}

void api::queue_wait(Queue& queue) {
  queue.require_running();
  queue.context().in_flight().wait_for(queue);
  queue.context().collect_if_drained();
}

void api::queue_is_done(Queue& queue, bool& done) {
  queue.require_running();
  const Activity::State seen = queue.activity().state();
  done = queue.is_done();
  if (done) queue.activity().settle(seen);
}

void api::queue_get_native(Queue& queue, void*& native) {
  queue.expose();
  queue.prepare_handout();
  native = queue.native();
}

void api::enqueue_prefetch(Queue& queue, const void* pointer, size_t size, Device* location) {
  queue.context().index_of(location);
  if (size == 0) return;
  queue.context().memory().require_managed(pointer, size);
  queue.submit({.enqueue = [=](Queue& on) { on.prefetch(pointer, size, location); }, .capturable = false});
}

void api::enqueue_host_function(Queue& queue, cp_host_function_t function, void* data) {
  require_outside_host_function();
  if (!queue.recording() && !queue.is_captured()) return queue.call_once(function, data);
  const auto call = queue.context().in_flight().share(std::make_shared<HostCall>(function, data));
  queue.submit({.enqueue = [call](Queue& on) {
    on.keep_for_capture(on.context(), call);
    on.call(HostCall::run, call.get());
  }});
}

}  // namespace cp::runtime
