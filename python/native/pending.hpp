// Keeps what launches use alive until they have ended. Each function here may let go of what earlier launches
// used, and so run any Python code.
#pragma once

#include <chrono>
#include <deque>
#include <initializer_list>
#include <memory>

#include "python.hpp"

namespace cp::python {

// Takes over `event`, which this thread has just recorded in `queue`, and holds `used` until it is done.
void hold(cp_queue_handle_t queue, cp_event_handle_t event, std::initializer_list<PyObject*> used);

// A queue that outlasts its launches, and what they use that no event follows yet.
struct Lane {
  cp_queue_handle_t queue{};
  std::deque<Object> used;
  uint64_t taken = 0;  // How many objects have left the front of `used`.
  std::chrono::steady_clock::time_point next_event;
};

// Of a queue that is never released.
std::shared_ptr<Lane> lane_of(cp_queue_handle_t queue);

// Of a stream that lives as long as the object `owner`. The lane holds that object, so the stream is not
// destroyed, nor its address used again, before the queue is released. That happens in synchronize(), or in
// a launch once nothing else holds the object, but never while a caller has the lane.
std::shared_ptr<Lane> make_lane(PyObject* owner, void* stream, cp_context_handle_t context,
                                cp_device_handle_t device);
// Null if there is none.
std::shared_ptr<Lane> find_lane(PyObject* owner, cp_context_handle_t context, cp_device_handle_t device);

// Holds `used` until the lane's work so far has ended. An event costs much beside a launch, so launches in
// quick succession share one, which a later call records. The queue must therefore be the same stream on
// every thread.
void hold_lazily(Lane& lane, std::initializer_list<PyObject*> used);

// Waits for every launch so far, and lets go of what they used, also if one has failed.
void synchronize();

}  // namespace cp::python
