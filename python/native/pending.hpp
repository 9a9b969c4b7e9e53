// Keeps what launches use alive until they have ended.
#pragma once

#include <initializer_list>

#include "python.hpp"

namespace cp::python {

// Takes over `event`, which this thread has just recorded in `queue`, and holds `used` until it is done. It
// also lets go of what earlier launches used. `lasting` says that the queue's handle is never released.
void hold(cp_queue_handle_t queue, bool lasting, cp_event_handle_t event,
          std::initializer_list<PyObject*> used);

// Waits for every launch so far, and lets go of what they used, also if one has failed.
void synchronize();

}  // namespace cp::python
