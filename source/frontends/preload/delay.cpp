#include "frontends/preload/delay.hpp"

#include "frontends/preload/ask.hpp"

namespace cp::preload {
namespace {

// It waits for 12 us. It touches no memory, so the caches stay as the program left them.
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
)";

void require(CUresult result) {
  if (result != CUDA_SUCCESS)
    stop("the driver cannot run the kernel that cpctl times launches with (error " + std::to_string(result) +
         ')');
}

// A library serves every context, and outlasts a reset.
CUfunction load() {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  require(CP_DRIVER(cuLibraryLoadData)(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
  require(CP_DRIVER(cuLibraryGetKernel)(&kernel, library, "libcp_delay"));
  return reinterpret_cast<CUfunction>(kernel);
}

}  // namespace

void enqueue_delay(CUstream stream) {
  static auto* const kernel = load();
  require(CP_DRIVER(cuLaunchKernel)(kernel, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
}

}  // namespace cp::preload
