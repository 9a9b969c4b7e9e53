// Where in libcp a call comes from.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace faults {

// The frames that are in the loader, the adapter or the tuner, innermost first, and then zeros.
using Stack = std::array<uintptr_t, 24>;

// Loads the adapter without starting it, so that its addresses are the same in every forked child.
void watch_adapter(const std::string& path);

Stack current_stack();
// Empty unless libcp itself allocates, directly or through the C++ library: not a driver or a compiler.
Stack allocating_stack();
// Without the frames that the tuner has called. Empty if the stack has no frame in the tuner.
Stack from_tuner_on(const Stack& stack);

// A line for each frame.
std::string describe(const Stack& stack);

}  // namespace faults
