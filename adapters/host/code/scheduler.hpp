// What generated code calls between two loops over a block's threads.
#pragma once

#include "abi.hpp"

namespace cp::host {

// Ends the waits that can end, given the least state of the block's `count` threads, which is no yield.
// Returns the state of the threads that run next, which then wait for their turn.
int32_t schedule(PausedThreads* threads, uint32_t count, int32_t least) noexcept;

// Carries out a warp function that all the threads have called.
void exchange(PausedThreads* threads, uint32_t count, WarpOperation operation) noexcept;

}  // namespace cp::host
