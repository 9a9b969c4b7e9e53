// Calling the CUDA driver beside libcp.
#pragma once

#include <cuda.h>

#include "measure.hpp"
#include "support/error.hpp"
#include "support/library.hpp"

// Finds a function in `library`. The second macro lets cuda.h turn a name into its current version's.
#define DRIVER_VERSIONED(name) CP_FUNCTION(library, name)
#define DRIVER(name) DRIVER_VERSIONED(name)

namespace cp::bench {

inline void succeed(CUresult result) {
  if (result != CUDA_SUCCESS) [[unlikely]]
    fail(CP_RESULT_ERROR_DRIVER, "the driver returned ", result);
}

inline CUstream stream_of(const Queue& queue) {
  void* stream = nullptr;
  check(cpQueueGetNative(queue.get(), &stream));
  return static_cast<CUstream>(stream);
}

// Makes the context's own current on this thread, and returns it.
inline CUcontext make_current(const Library& library, const Context& context, Device device) {
  void* native = nullptr;
  check(cpContextGetNative(context.get(), device.get(), &native));
  succeed(DRIVER(cuCtxPushCurrent)(static_cast<CUcontext>(native)));
  return static_cast<CUcontext>(native);
}

}  // namespace cp::bench
