// Where in libcp a call comes from.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace faults {

// The frames that are in the loader or the adapter, innermost first, and then zeros.
using Stack = std::array<uintptr_t, 24>;

// Loads the adapter without starting it, so that its addresses are the same in every forked child.
void watch_adapter(const std::string& path);

Stack current_stack();
// Empty unless libcp itself allocates, directly or through the C++ library: not a driver or a compiler.
Stack allocating_stack();

// A line for each frame.
std::string describe(const Stack& stack);

}  // namespace faults
