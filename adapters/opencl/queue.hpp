// Queues are in-order command queues.
#pragma once

#include "opencl/driver.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::opencl {

// Lets `command` enqueue on a queue that a Runtime made or imported, and return its event. False, and nothing
// is done, if the queue lacks the properties of Runtime::make_queue().
bool issue_if_alike(runtime::Queue& queue, const std::function<void(cl_command_queue, cl_event*)>& command);

}  // namespace cp::opencl
