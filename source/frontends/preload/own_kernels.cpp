#include "frontends/preload/own_kernels.hpp"

#include <atomic>

#include "frontends/preload/ask.hpp"

namespace cp::preload {
namespace {

constexpr const char* code = R"(.version 6.3
.target sm_50
.address_size 64
.visible .entry libcp_delay()
{
  .reg .b64 %now, %end;
  .reg .pred %early;
  mov.u64 %end, %globaltimer;
  add.u64 %end, %end, 12000;
again:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %early, %now, %end;
  @%early bra again;
  ret;
}
.visible .entry libcp_empty()
{
  ret;
}
)";

void require(CUresult result) {
  if (result != CUDA_SUCCESS)
    stop("the driver cannot run the kernel that cpctl times launches with (error " + std::to_string(result) +
         ')');
}

struct Kernels {
  CUkernel delay = nullptr;
  CUkernel empty = nullptr;
};

// A library serves every context, and outlasts a reset.
const Kernels& kernels() {
  static const Kernels loaded = [] {
    CUlibrary library = nullptr;
    Kernels found;
    require(CP_DRIVER(cuLibraryLoadData)(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
    require(CP_DRIVER(cuLibraryGetKernel)(&found.delay, library, "libcp_delay"));
    require(CP_DRIVER(cuLibraryGetKernel)(&found.empty, library, "libcp_empty"));
    return found;
  }();
  return loaded;
}

void enqueue(CUkernel kernel, CUstream stream) {
  const auto function = reinterpret_cast<CUfunction>(kernel);
  const CUresult result = CP_DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
  // A later error, such as a kernel's fault, is the program's own, and its launch will get it too.
  static constinit std::atomic_flag launched;
  if (!launched.test_and_set()) require(result);
}

}  // namespace

void enqueue_delay(CUstream stream) { enqueue(kernels().delay, stream); }
void enqueue_empty(CUstream stream) { enqueue(kernels().empty, stream); }

}  // namespace cp::preload
