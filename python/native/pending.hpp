// Keeps what launches use alive until they have ended. Each function here may let go of what earlier launches
// used, and so run any Python code.
#pragma once

#include <initializer_list>

#include "python.hpp"

namespace cp::python {

// Takes over `event`, which this thread has just recorded in `queue`, and holds `used` until it is done.
void hold(cp_queue_handle_t queue, cp_event_handle_t event, std::initializer_list<PyObject*> used);

// Holds `used` until the queue's work so far has ended. An event costs much beside a launch, so launches in
// quick succession share one, which a later call records. The queue must therefore never be released, and
// must be the same stream on every thread.
void hold_lazily(cp_queue_handle_t queue, std::initializer_list<PyObject*> used);

// Waits for every launch so far, and lets go of what they used, also if one has failed.
void synchronize();

}  // namespace cp::python
