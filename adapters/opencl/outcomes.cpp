#include "opencl/outcomes.hpp"

namespace cp::opencl {

bool has_completed(cl_event event) {
  cl_int state = CL_QUEUED;
  check(api.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
        "asking about an event");
  if (state < 0) fail(CP_RESULT_ERROR_DEVICE_FAULT, "a command failed (", status_text(state), ')');
  return state == CL_COMPLETE;
}

uint64_t Outcomes::count() const {
  const std::scoped_lock lock(mutex_);
  return succeeded_ + events_.size();
}

void Outcomes::require_no_failure(uint64_t count) {
  const std::scoped_lock lock(mutex_);
  for (; succeeded_ < count && !events_.empty() && has_completed(events_.front().get()); ++succeeded_)
    events_.pop_front();
}

}  // namespace cp::opencl
