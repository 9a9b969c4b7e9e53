// Whether a queue's commands failed. OpenCL tells that only through each command's own event: clFinish may
// succeed after a failure, and so may a marker that is enqueued later.
#pragma once

#include <list>
#include <mutex>

#include "opencl/driver.hpp"

namespace cp::opencl {

// Whether the event has completed. Fails with DEVICE_FAULT if its command failed.
bool has_completed(cl_event event);

// Any thread may call any of these.
class Outcomes {
 public:
  // Calls `enqueue` with a place for its command's event, and keeps that until it has completed.
  template <class Enqueue>
  void watch(Enqueue enqueue) {
    std::list<Owned<cl_event>> added(1);  // Made first, so that nothing fails once the command is enqueued.
    cl_event event = nullptr;
    try {
      enqueue(&event);
    } catch (...) {
      added.front().reset(event);
      throw;
    }
    added.front().reset(event);
    const std::scoped_lock lock(mutex_);
    events_.splice(events_.end(), added);
  }

  // How many commands were watched so far.
  uint64_t count() const;

  // Fails with DEVICE_FAULT, from then on, if one of the first `count` commands has failed.
  void require_no_failure(uint64_t count = UINT64_MAX);

 private:
  mutable std::mutex mutex_;
  uint64_t succeeded_ = 0;
  std::list<Owned<cl_event>> events_;  // Of the commands after those. One that failed stays at the front.
};

}  // namespace cp::opencl
