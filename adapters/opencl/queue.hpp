// Queues are in-order command queues.
#pragma once

#include "core/queue.hpp"
#include "opencl/driver.hpp"

namespace cp::opencl {

// Lets `command` enqueue on a queue that a Runtime made or imported, and return its event. False, and nothing
// is done, if the queue lacks the properties of Runtime::make_queue().
bool issue_if_alike(core::Queue& queue, const std::function<void(cl_command_queue, cl_event*)>& command);

}  // namespace cp::opencl
