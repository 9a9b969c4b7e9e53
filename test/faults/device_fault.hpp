// What is left after a kernel's fault or the loss of a device.
#pragma once

#include <functional>
#include <string>

namespace faults {

// Throws unless every later call gives DEVICE_FAULT with `text` in its message. `lose` makes the driver fail;
// without it, a kernel fails an assertion.
void require_lasting_fault(const std::function<void()>& lose, const std::string& text);

}  // namespace faults
