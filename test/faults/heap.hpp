// This program's allocator. It fails libcp's own allocations when the injector says so, and lists the rest.
#pragma once

#include <vector>

#include "stack.hpp"

namespace faults {

size_t live_blocks();

// Where the newest of them were allocated.
std::vector<Stack> newest_blocks(size_t count);

}  // namespace faults
