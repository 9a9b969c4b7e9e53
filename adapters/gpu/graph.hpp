// What others must mind of the captures that graphs are made by.
#pragma once

#include "driver.hpp"

namespace cp::gpu {

// Waits for all work of the current context. Both drivers refuse that while any of its streams is captured,
// and spoil the capture, so the two take turns.
Result wait_for_device();

}  // namespace cp::gpu
