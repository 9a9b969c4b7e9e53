#include "runtime/queue/event.hpp"

#include "generated/runtime_api.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::runtime {

void api::enqueue_record_event(Queue& queue, cp_event_flags_t flags, cp_event_handle_t& event) {
  queue.require_running();
  event = handle_of(queue.record(flags));
}

void api::enqueue_wait_event(Queue& queue, Event& event) {
  queue.context().require_same(event.context(), "event");
  queue.require_running();
  queue.enqueue([&] { queue.wait_for(event); });
}

void api::event_wait(Event& event) {
  require_outside_host_function();
  event.wait();
}

void api::event_is_done(Event& event, bool& done) {
  require_outside_host_function();
  done = event.is_done();
}

void api::event_get_elapsed(Event& start, Event& end, double& seconds) {
  require_outside_host_function();
  start.context().require_same(end.context(), "end");
  if (start.index() != end.index()) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "start is of ", start.label(), " and end of ", end.label());
  }
  for (const auto& [event, name] : {std::pair{&start, "start"}, std::pair{&end, "end"}}) {
    if (!event->timed()) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, name, " was made without CP_EVENT_TIMED");
  }
  if (!start.is_done() || !end.is_done()) fail(CP_RESULT_ERROR_NOT_READY, "an event has not completed yet");
  seconds = end.seconds_since(start);
}

void api::event_get_native(Event& event, void*& native) { native = event.native(); }

void api::event_import_native(Context& context, Device& device, void* native, cp_event_flags_t flags,
                              cp_event_handle_t& event) {
  const uint32_t index = context.index_of(&device);
  event = handle_of(context.runtime(index)->import_event(context, index, native, flags));
}

}  // namespace cp::runtime
