// The functions that host kernels call at run time, and the call that runs a kernel's blocks.
#pragma once

#include <functional>
#include <string>

#include "targets/cpu/abi.hpp"

namespace cp::cpu {

// The address of one of abi.hpp's functions, or of one in the C library or libgcc; null if there is none.
// c_library.hpp limits what source may ask for, but the code generator's own calls are not limited.
void* runtime_function(const std::string& symbol);

// Calls a kernel's entry. Fails with DEVICE_FAULT if it traps or fails an assertion. Calls `on_long_wait`
// once for each block that keeps polling.
void run_blocks(EntryFunction* entry, const void* arguments, BlockState& state, const std::string& kernel,
                const std::function<void()>& on_long_wait);

// On a fiber: its kernel, block and thread, in words.
std::string running_thread();

// The scheduler calls this when a block can only poll. It may wait for another block, which may need this
// processor or may not have started, so this sometimes yields, and in the end calls `on_long_wait`.
void note_poll() noexcept;

}  // namespace cp::cpu
