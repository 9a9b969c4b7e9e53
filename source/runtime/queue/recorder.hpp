// The base of a queue that runs nothing, but adds launches, copies and fills to a driver's graph. A
// NativeGraph replays into one where the driver's graphs are built by explicit calls.
#pragma once

#include "runtime/queue/queue.hpp"

namespace cp::runtime {

[[noreturn]] inline void refuse_capture(const char* what) {
  fail(CP_RESULT_ERROR_UNSUPPORTED, "the driver's graphs cannot hold ", what);
}

class Recorder : public Queue {
 public:
  using Queue::Queue;

  void call(cp_host_function_t /*function*/, void* /*data*/) final { refuse_capture("a host function"); }
  Event& record(cp_event_flags_t /*flags*/) final { refuse_capture("an event"); }
  void wait_for(Event& /*event*/) final { refuse_capture("an event"); }
  void wait() final { refuse_capture("a wait"); }
  bool is_done() final { refuse_capture("a wait"); }
};

}  // namespace cp::runtime
