// A stand-in for libcuda.so.1, and what tests may ask of it. It is CUDA's API over the code in test/stand_in,
// and runs a kernel by interpreting its PTX. It also keeps a log of the calls that it gets.
//
//   CUDA_STAND_IN_TARGETS      its devices; sm_80,sm_90 if unset. Those from sm_90 on reach pageable memory.
//   CUDA_STAND_IN_VERSION      the CUDA version that it reports, such as 12040.
//   CUDA_STAND_IN_PERSISTING   the most bytes of L2 that it sets aside, whatever is asked, as under MPS.
//   CUDA_STAND_IN_FASTER       events show a made-up time: 1 us for each row of threads in each block, or
//                              0.8 us if the kernel's PTX has this text, such as ld.global.cs.
//   CUDA_STAND_IN_EVENT_COST   the nanoseconds that an event adds to that time if it follows a kernel.
//   CUDA_STAND_IN_GREEDY       a kernel whose PTX has this text has registers for one thread in a block.
//   CUDA_STAND_IN_KERNELS      a file. Each kernel that runs adds a line: its name, its blocks, and its PTX's
//                              global loads and stores.
#pragma once

#include <string>
#include <vector>

#include "stand_in/memory.hpp"

#pragma GCC visibility push(default)
#include <cuda.h>

namespace stand_in {

struct Call {
  std::string function;
  int device = -1;     // Of the stream, module or current context.
  std::string detail;  // A module's architecture; a launch's kernel, shape and attributes.
};

// The calls since the last time that this was asked.
std::vector<Call> take_calls();

// Contexts retained, ranges of memory, streams, events, modules and graphs.
size_t live_objects();

// From now every call that needs a device fails with this, as after a kernel's fault.
void set_lasting_error(CUresult result);

}  // namespace stand_in

// Drivers still have this form of the call, which CUDA 13's header leaves out.
extern "C" CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device);

// From now launches and records of events return at once, for counting the instructions around them.
extern "C" void stand_in_idle();

extern "C" size_t stand_in_loaded_modules();
// The calls that take_calls() would give.
extern "C" size_t stand_in_call_count();
#pragma GCC visibility pop
