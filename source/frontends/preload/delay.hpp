// On an idle GPU, the time between two events includes the host's work on the launch between them, which can
// be longer than the kernel. So a kernel that only waits goes first, until the host has enqueued all three.
#pragma once

#include "frontends/preload/driver.hpp"

namespace cp::preload {

void enqueue_delay(CUstream stream);

}  // namespace cp::preload
