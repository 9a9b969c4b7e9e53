// An event: a point in a queue that can be waited for. Each adapter derives its own class.
#pragma once

#include "runtime/context.hpp"

namespace cp::runtime {

class Event : public OnDevice {
 public:
  using Handle = cp_event_handle_t;

  Event(Context& context, uint32_t index, cp_event_flags_t flags) : OnDevice(context, index), flags_(flags) {}

  bool timed() const { return flags_ & CP_EVENT_TIMED; }

  virtual void wait() = 0;
  virtual bool is_done() = 0;
  // The time from `start` to this event. Both are timed, complete and of one device.
  virtual double seconds_since(Event& start) = 0;
  virtual void* native() const { not_implemented("native events"); }

 private:
  cp_event_flags_t flags_;
};

}  // namespace cp::runtime
