// What kernels call, and the way into them.
#pragma once

#include <string>

#include "abi.hpp"

namespace cp::host {

// One of abi.hpp's functions, or one of the C library or the compiler's support library. Null if there is
// none. c_library.hpp limits what source may ask for; the code generator's own calls are not limited.
void* runtime_function(const std::string& symbol);

// Fails with DEVICE_FAULT if the kernel traps or fails an assertion.
void run_blocks(EntryFunction* entry, const void* arguments, BlockState& state, const std::string& kernel);

}  // namespace cp::host
