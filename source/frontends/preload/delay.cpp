#include "frontends/preload/delay.hpp"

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

}  // namespace

Delay::Delay() {
  CUmodule module = nullptr;  // It goes with the context.
  if (CP_DRIVER(cuModuleLoadData)(&module, code) == CUDA_SUCCESS)
    CP_DRIVER(cuModuleGetFunction)(&kernel_, module, "libcp_delay");
}

void Delay::enqueue(CUstream stream) const {
  if (kernel_) CP_DRIVER(cuLaunchKernel)(kernel_, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
}

}  // namespace cp::preload
