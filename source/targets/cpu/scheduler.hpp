// The scheduler of a block's paused threads, which generated code calls between two loops over them.
#pragma once

#include "targets/cpu/abi.hpp"

namespace cp::cpu {

// Ends the waits that can end. `least` is the least state of the block's `count` threads, and is not a yield.
// Returns the state of the threads that run next, always a Wait::turn. That set may be empty.
//
// On a GPU, lanes that have left a loop wait for those still in it. So while `*rejoins` is not 0, the lanes
// of a warp do not go past one that polls. That never ends if it polls for one of them, as with a lock. After
// a while this function therefore clears `*rejoins`, which belongs to the kernel and lasts across launches.
int32_t schedule(PausedThreads* threads, uint32_t count, int32_t least, uint32_t* rejoins) noexcept;

// Carries out a warp function that all the threads have called.
void exchange(PausedThreads* threads, uint32_t count, WarpOperation operation) noexcept;

}  // namespace cp::cpu
