#include "frontends/preload/launches.hpp"

#include "frontends/preload/ask.hpp"
#include "frontends/preload/hooks.hpp"
#include "frontends/preload/stopwatch.hpp"

namespace cp::preload {
namespace {

// Whether more blocks of this size would fit on a multiprocessor if the kernel had no policies.
bool plain_code_is_smaller(const Kernel& kernel, void* chosen, unsigned threads) {
  const auto blocks_that_fit = [&](CUfunction function) {
    int blocks = 0;
    CP_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, function, static_cast<int>(threads), 0);
    return blocks;
  };
  const std::string binary = ask(PlainRequest{kernel.image});
  CUmodule module = nullptr;
  CUfunction plain = nullptr;
  auto* changed = static_cast<CUfunction>(chosen);
  if (kernel.in_library) CP_DRIVER(cuKernelGetFunction)(&changed, static_cast<CUkernel>(chosen));
  if (CP_DRIVER(cuModuleLoadData)(&module, binary.c_str()) != CUDA_SUCCESS) return true;
  CP_DRIVER(cuModuleGetFunction)(&plain, module, kernel.symbol->c_str());
  const bool smaller = blocks_that_fit(plain) > blocks_that_fit(changed);
  CP_DRIVER(cuModuleUnload)(module);
  return smaller;
}

template <class Owner>
CUresult end_context(const Call& call, Owner owner) {
  finish_timing();
  forget_kernels();
  return call(owner);
}

}  // namespace

CUresult launch_timed(const Kernel& kernel, uint64_t blocks, CUstream stream,
                      const std::function<CUresult(void*)>& launch) {
  // The driver loads a library's kernel at its first use.
  const auto load = [&](uint64_t key) {
    if (kernel.in_library) load_in_context(kernel.handle_for(key));
  };
  return launch_in_turn(kernel.facts->timed, blocks, stream,
                        {load, [&](uint64_t key) { return launch(kernel.handle_for(key)); }});
}

void stop_if_policies_failed_it(const Kernel& kernel, void* chosen, unsigned threads) {
  if ((kernel.facts->changed || chosen != kernel.handle) && plain_code_is_smaller(kernel, chosen, threads)) {
    stop("the driver cannot launch " + *kernel.symbol + " with blocks of " + std::to_string(threads) +
         " threads: it needs more registers with its policies");
  }
}

CUresult hooks::destroy_context(const Call& call, CUcontext context) { return end_context(call, context); }
CUresult hooks::release_context(const Call& call, CUdevice device) { return end_context(call, device); }

}  // namespace cp::preload
