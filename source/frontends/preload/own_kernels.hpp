// cpctl's own kernels, with which it times the program's. They touch no memory, so the caches stay as the
// program left them.
#pragma once

#include "frontends/preload/driver.hpp"

namespace cp::preload {

// On an idle GPU, the time between two events includes the host's work on the launch between them, which can
// be longer than the kernel. So a kernel that waits for 12 us goes first, while the host enqueues all three.
void enqueue_delay(CUstream stream);

// A kernel that does nothing.
void enqueue_empty(CUstream stream);

}  // namespace cp::preload
