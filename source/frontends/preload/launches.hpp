// Gives each launch the kernel or clone that it is to run. This is inlined into the entry points that the
// program calls: the driver's launch evicts it from the processor's caches, so each further function costs a
// miss.
#pragma once

#include <functional>

#include "frontends/preload/graphs.hpp"
#include "frontends/preload/kernels.hpp"

namespace cp::preload {

struct Shape {
  uint64_t blocks;
  unsigned threads;  // In a block.
};

// For `cpctl tune`: launches and times the candidate whose turn it is.
CUresult launch_timed(const Kernel& kernel, uint64_t blocks, CUstream stream,
                      const std::function<CUresult(void*)>& launch);

// Many programs check no launch, and would go on with wrong results. If the policies are not the cause, the
// error is the program's own to handle.
[[gnu::cold]] void stop_if_policies_failed_it(const Kernel& kernel, void* chosen, unsigned threads);

// `launch` makes the program's call with the handle that it is given.
template <class Launch>
[[gnu::always_inline]] inline CUresult route(const Call& call, void* handle, Shape shape, CUstream stream,
                                             Launch launch) {
  const Kernel* const kernel = kernel_of(handle);
  if (!kernel) [[unlikely]]
    return launch(handle);
  const std::atomic_ref quick(kernel->quick.chosen);
  const bool in_range = kernel->quick.min_blocks <= shape.blocks && shape.blocks <= kernel->quick.max_blocks;
  void* chosen = in_range ? quick.load(std::memory_order_relaxed) : nullptr;
  if (!chosen) [[unlikely]] {
    // A copy, since taking the address of `launch` would make every launch store the closure on the stack.
    if (kernel->facts->timed.unit)
      return launch_timed(*kernel, shape.blocks, call.stream(stream), Launch(launch));
    chosen = kernel->handle_for_launch(shape.blocks);
    if (in_range) quick.store(chosen, std::memory_order_relaxed);
  }
  const CUresult result = launch(chosen == handle ? handle : kernel->quickest(chosen, call.stream(stream)));
  if (result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES || result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
    stop_if_policies_failed_it(*kernel, chosen, shape.threads);
  return result;
}

namespace hooks {

[[gnu::always_inline]] inline CUresult launch(const Call& call, void* handle, unsigned x, unsigned y,
                                              unsigned z, unsigned width, unsigned height, unsigned depth,
                                              unsigned shared, CUstream stream, void** arguments,
                                              void** extra) {
  return route(call, handle, {uint64_t{x} * y * z, width * height * depth}, stream, [=](void* chosen) {
    return call(chosen, x, y, z, width, height, depth, shared, stream, arguments, extra);
  });
}

[[gnu::always_inline]] inline CUresult launch_cooperative(const Call& call, void* handle, unsigned x,
                                                          unsigned y, unsigned z, unsigned width,
                                                          unsigned height, unsigned depth, unsigned shared,
                                                          CUstream stream, void** arguments) {
  return route(call, handle, {uint64_t{x} * y * z, width * height * depth}, stream, [=](void* chosen) {
    return call(chosen, x, y, z, width, height, depth, shared, stream, arguments);
  });
}

[[gnu::always_inline]] inline CUresult launch_ex(const Call& call, const CUlaunchConfig* config, void* handle,
                                                 void** arguments, void** extra) {
  const auto with = [=](void* chosen) { return call(config, chosen, arguments, extra); };
  if (!config) return with(handle);
  const Shape shape{blocks_of(*config), config->blockDimX * config->blockDimY * config->blockDimZ};
  return route(call, handle, shape, config->hStream, with);
}

}  // namespace hooks
}  // namespace cp::preload
