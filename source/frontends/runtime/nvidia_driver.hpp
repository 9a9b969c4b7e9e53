// NVIDIA's driver, reached through libcp's native handles, for what only NVIDIA's GPUs have.
#pragma once

#include "frontends/runtime/machine.hpp"

namespace cp::runtime_api {

// While it lasts, the device's context is current. Off the cuda adapter it fails, saying that `what` needs
// that.
class NvidiaDriver {
 public:
  NvidiaDriver(const Device& device, const char* what);
  NvidiaDriver(const NvidiaDriver&) = delete;
  NvidiaDriver& operator=(const NvidiaDriver&) = delete;
  ~NvidiaDriver();

  // The arguments must have the exact types of the parameters. The driver's codes are the runtime's.
  template <class... Arguments>
  static void call(const char* symbol, Arguments... arguments) {
    const int code = reinterpret_cast<int (*)(Arguments...)>(find(symbol))(arguments...);
    require(code == 0, static_cast<cudaError_t>(code));
  }

 private:
  static void* find(const char* symbol);
};

// Whether a library such as cuBLAS is loaded on the cuda adapter. It has NVIDIA's runtime inside, which hands
// streams straight to the driver, so the program's streams must then be the driver's own.
bool find_vendor_library(const cp::Device& device);

}  // namespace cp::runtime_api
