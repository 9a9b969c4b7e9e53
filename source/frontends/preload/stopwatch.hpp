// Times the program's own launches for `cpctl tune`, and says whose turn each is. Nothing is launched twice
// and no memory is touched, so the program computes what it always does.
#pragma once

#include <functional>

#include "frontends/preload/driver.hpp"
#include "frontends/preload/protocol/messages.hpp"

namespace cp::preload {

// The key for which no kernel has a clone.
inline constexpr uint64_t plain_key = UINT64_MAX;

// What a launch needs from the stopwatch's caller. Both get the key of the candidate whose turn it is.
struct Work {
  std::function<void(uint64_t key)> prepare;  // What must not be timed.
  std::function<CUresult(uint64_t key)> launch;
};

// If the driver will not launch the candidate, this launches plain code. A capture gets plain code too.
CUresult launch_in_turn(const Timed& timed, uint64_t blocks, CUstream stream, const Work& work);

// Whether cpctl is tuning, and not only applying policies.
bool is_tuning();

// Sends cpctl the times so far and destroys all events, as must be done before their context ends.
void finish_timing();
// The same for a process that ends with no exit handlers. A signal handler may call it.
void finish_timing_for_exit();

}  // namespace cp::preload
