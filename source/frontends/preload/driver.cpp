#include "frontends/preload/driver.hpp"

#include <dlfcn.h>

#include <atomic>

#include "frontends/preload/ask.hpp"

namespace cp::preload {

// A sanitizer calls dlsym before anything is initialised, so this takes no lock and no memory.
Dlsym real_dlsym() noexcept {
  static constinit std::atomic<void*> found = nullptr;
  // The first versions of x86-64 and of AArch64, which every later C library keeps.
  for (const char* version : {"GLIBC_2.2.5", "GLIBC_2.17"})
    if (!found) found = dlvsym(RTLD_NEXT, "dlsym", version);
  return reinterpret_cast<Dlsym>(found.load());
}

void* driver_library() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD); }

void* driver_function(const char* name) {
  void* const library = driver_library();
  void* const function = library ? real_dlsym()(library, name) : nullptr;
  if (!function) stop(std::string("NVIDIA's driver has no ") + name + "; it must be of CUDA 12.5 or later");
  return function;
}

uint32_t architecture_of(CUdevice device) {
  int major = 0;
  int minor = 0;
  CP_DRIVER(cuDeviceGetAttribute)(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  CP_DRIVER(cuDeviceGetAttribute)(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return major * 10 + minor;
}

uint32_t current_architecture() {
  CUdevice device = 0;
  return CP_DRIVER(cuCtxGetDevice)(&device) == CUDA_SUCCESS ? architecture_of(device) : 0;
}

}  // namespace cp::preload
