// Calls of NVIDIA's driver that pass by this library's hooks.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace cp::preload {

// The C library's dlsym.
using Dlsym = void* (*)(void*, const char*) noexcept;
Dlsym real_dlsym() noexcept;

// Null if the program has not loaded the driver.
void* driver_library();

// Stops the program if the driver lacks the function.
void* driver_function(const char* name);

// Such as 90 for sm_90. The current context's is 0 if there is none.
uint32_t architecture_of(CUdevice device);
uint32_t current_architecture();

// What a hook passes its call on to.
struct Call {
  template <class... Arguments>
  CUresult operator()(Arguments... arguments) const {
    return reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...);
  }
  // The handle that means the same stream to a function that is not of the per-thread kind.
  CUstream stream(CUstream given) const { return !given && per_thread ? CU_STREAM_PER_THREAD : given; }

  void* function;
  bool per_thread;     // Its null stream is the thread's own.
  const void* caller;  // An address in the code that called.
};

}  // namespace cp::preload

// As in CP_DRIVER(cuInit)(0). The name is taken as it is written, so without the version that cuda.h may add.
#define CP_DRIVER(name)                                                  \
  ([] {                                                                  \
    static void* const function = ::cp::preload::driver_function(#name); \
    return reinterpret_cast<decltype(&(name))>(function);                \
  }())
