// Copies between pinned or managed buffers. HIP makes them with the CPU, in the calling thread, once it has
// waited for the stream. An enqueue must not wait, so libcp makes them in a host function instead.
#pragma once

#include "driver.hpp"

namespace cp::gpu {

// These need a current device.
bool is_host_copy(const void* to, const void* from);
Result enqueue_host_copy(DriverStream stream, const runtime::Rows& to, const runtime::Rows& from);

}  // namespace cp::gpu
