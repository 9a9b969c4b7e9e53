// Undoes what `keep` leaves in the shared cache.
#pragma once

#include <cp/cp.hpp>

#include "support/error.hpp"
#include "support/library.hpp"

namespace cp::tune {

// On NVIDIA devices, kept lines stay privileged after their kernel ends, and would speed up or slow down
// whatever is timed next. Only the driver can make them ordinary again. Work must have finished.
inline void release_kept_lines(const Context& context, Device device) {
  if (std::string_view(device.adapter()) != "cuda") return;
  struct Driver {
    Driver() {
      const Library library("libcuda.so.1");
      library.bind(push, "cuCtxPushCurrent_v2");
      library.bind(pop, "cuCtxPopCurrent_v2");
      library.bind(reset, "cuCtxResetPersistingL2Cache");
    }
    int (*push)(void*);
    int (*pop)(void**);
    int (*reset)();
  };
  static const Driver driver;
  void* native = nullptr;
  check(cpContextGetNative(context.get(), device.get(), &native));
  int error = driver.push(native);
  if (error == 0) {
    error = driver.reset();
    driver.pop(&native);
  }
  constexpr int kNotSupported = 801;  // Where nothing can persist.
  if (error != 0 && error != kNotSupported)
    fail(CP_RESULT_ERROR_DRIVER, "cuCtxResetPersistingL2Cache failed with error ", error);
}

}  // namespace cp::tune
