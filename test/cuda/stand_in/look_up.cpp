// cuGetProcAddress, by which the CUDA runtime gets every function.
#include <dlfcn.h>

#include "state.hpp"
#include "support/text.hpp"

// As in the driver, this has an address of its own. Its null stream is the default one all the same.
extern "C" [[gnu::visibility("default")]] CUresult cuLaunchKernel_ptsz(CUfunction function, unsigned gx,
                                                                       unsigned gy, unsigned gz, unsigned bx,
                                                                       unsigned by, unsigned bz,
                                                                       unsigned shared, CUstream stream,
                                                                       void** values, void** extra) {
  return cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, values, extra);
}

// It has only the newest version of each function.
CUresult cuGetProcAddress(const char* name, void** found, int, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  // The C library's own dlsym, since a preloaded one must not see what the driver does inside.
  static const auto find = reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
  static void* const self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  *found = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? find(self, cp::cat(name, "_ptsz").c_str())
                                                                 : nullptr;
  if (!*found) *found = find(self, cp::cat(name, "_v2").c_str());
  if (!*found) *found = find(self, name);
  if (status) *status = *found ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}
