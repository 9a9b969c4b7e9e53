// Gives each launch the kernel or clone that it is to run.
#include "frontends/preload/ask.hpp"
#include "frontends/preload/graphs.hpp"
#include "frontends/preload/hooks.hpp"
#include "frontends/preload/kernels.hpp"
#include "frontends/preload/stopwatch.hpp"

namespace cp::preload {
namespace {

template <class Launch>
[[gnu::noinline]] CUresult launch_timed(const Kernel& kernel, uint64_t blocks, CUstream stream,
                                        Launch launch) {
  // The driver loads a library's kernel at its first use.
  const auto load = [&](uint64_t key) {
    if (kernel.in_library) load_in_context(kernel.handle_for(key));
  };
  return launch_in_turn(kernel.facts->timed, blocks, stream,
                        {load, [&](uint64_t key) { return launch(kernel.handle_for(key)); }});
}

struct Shape {
  uint64_t blocks;
  unsigned threads;  // In a block.
};

// Whether more blocks of this size would fit on a multiprocessor if the kernel had no policies.
[[gnu::cold]] bool plain_code_is_smaller(const Kernel& kernel, void* chosen, unsigned threads) {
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

// Many programs check no launch, and would go on with wrong results. If the policies are not the cause, the
// error is the program's own to handle.
[[gnu::cold]] [[gnu::noinline]] void stop_if_policies_failed_it(const Kernel& kernel, void* chosen,
                                                                unsigned threads) {
  if ((kernel.facts->changed || chosen != kernel.handle) && plain_code_is_smaller(kernel, chosen, threads)) {
    stop("the driver cannot launch " + *kernel.symbol + " with blocks of " + std::to_string(threads) +
         " threads: it needs more registers with its policies");
  }
}

template <class Launch>
CUresult route(const Call& call, void* handle, Shape shape, CUstream stream, Launch launch) {
  const Kernel* const kernel = kernel_of(handle);
  if (!kernel) return launch(handle);
  const std::atomic_ref quick(kernel->quick.chosen);
  const bool in_range = kernel->quick.min_blocks <= shape.blocks && shape.blocks <= kernel->quick.max_blocks;
  void* chosen = in_range ? quick.load(std::memory_order_relaxed) : nullptr;
  if (!chosen) [[unlikely]] {
    if (kernel->facts->timed.unit) return launch_timed(*kernel, shape.blocks, call.stream(stream), launch);
    chosen = kernel->handle_for_launch(shape.blocks);
    if (in_range) quick.store(chosen, std::memory_order_relaxed);
  }
  const CUresult result = launch(kernel->quickest(chosen, call.stream(stream)));
  if (result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES || result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
    stop_if_policies_failed_it(*kernel, chosen, shape.threads);
  return result;
}

template <class Owner>
CUresult end_context(const Call& call, Owner owner) {
  finish_timing();
  forget_kernels();
  return call(owner);
}

}  // namespace

CUresult hooks::launch(const Call& call, void* handle, unsigned x, unsigned y, unsigned z, unsigned width,
                       unsigned height, unsigned depth, unsigned shared, CUstream stream, void** arguments,
                       void** extra) {
  return route(call, handle, {uint64_t{x} * y * z, width * height * depth}, stream, [&](void* chosen) {
    return call(chosen, x, y, z, width, height, depth, shared, stream, arguments, extra);
  });
}

CUresult hooks::launch_cooperative(const Call& call, void* handle, unsigned x, unsigned y, unsigned z,
                                   unsigned width, unsigned height, unsigned depth, unsigned shared,
                                   CUstream stream, void** arguments) {
  return route(call, handle, {uint64_t{x} * y * z, width * height * depth}, stream, [&](void* chosen) {
    return call(chosen, x, y, z, width, height, depth, shared, stream, arguments);
  });
}

CUresult hooks::launch_ex(const Call& call, const CUlaunchConfig* config, void* handle, void** arguments,
                          void** extra) {
  const auto with = [&](void* chosen) { return call(config, chosen, arguments, extra); };
  if (!config) return with(handle);
  const Shape shape{blocks_of(*config), config->blockDimX * config->blockDimY * config->blockDimZ};
  return route(call, handle, shape, config->hStream, with);
}

CUresult hooks::destroy_context(const Call& call, CUcontext context) { return end_context(call, context); }
CUresult hooks::release_context(const Call& call, CUdevice device) { return end_context(call, device); }

}  // namespace cp::preload
