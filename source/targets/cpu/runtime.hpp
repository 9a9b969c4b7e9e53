// What kernels call, and the way into them.
#pragma once

#include <functional>
#include <string>

#include "targets/cpu/abi.hpp"

namespace cp::cpu {

// One of abi.hpp's functions, or one of the C library or the compiler's support library. Null if there is
// none. c_library.hpp limits what source may ask for; the code generator's own calls are not limited.
void* runtime_function(const std::string& symbol);

// Fails with DEVICE_FAULT if the kernel traps or fails an assertion. Calls `on_long_wait` once for each block
// that keeps polling.
void run_blocks(EntryFunction* entry, const void* arguments, BlockState& state, const std::string& kernel,
                const std::function<void()>& on_long_wait);

// The running block's threads all poll. What they wait for may be the work of another block, which may need
// this processor, or may not have started.
void note_poll() noexcept;

}  // namespace cp::cpu
