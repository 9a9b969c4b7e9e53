// A stand-in libcuda.so.1 with an sm_80 and an sm_90 device. It moves memory and checks the driver's
// documented rules on contexts and handles, but runs no kernel: it records what it was sent.
#pragma once

#include <cuda.h>

#include <string>
#include <vector>

namespace stand_in {

inline constexpr size_t device_bytes = size_t{1} << 30;

struct Call {
  std::string function;
  int device = -1;     // Of the stream, module or current context.
  std::string detail;  // A module's architecture; a launch's kernel, shape and attributes.
};

// The calls since the last time that this was asked.
std::vector<Call> take_calls();

// Contexts retained, allocations, registrations, streams, events, modules and graphs.
size_t live_objects();

// From now every call that needs a context fails with this, as after a kernel's fault.
void set_lasting_error(CUresult result);

}  // namespace stand_in

// From now launches and records of events return at once, for counting the instructions around them.
extern "C" void stand_in_idle();

// From now a host function runs on a thread of its own, and its stream is busy until it returns.
extern "C" void stand_in_run_host_functions_aside();

extern "C" size_t stand_in_loaded_modules();
// The calls that take_calls() would give.
extern "C" size_t stand_in_call_count();
