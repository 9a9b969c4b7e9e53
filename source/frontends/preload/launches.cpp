// Gives each launch the kernel or clone that it is to run.
#include "frontends/preload/ask.hpp"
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

// Many programs check no launch, and would go on with wrong results.
[[noreturn]] [[gnu::cold]] void stop_at(const Kernel& kernel) {
  stop("the driver cannot launch " + *kernel.symbol +
       " in this shape, perhaps because it needs more registers with its policies");
}

template <class Launch>
CUresult route(const Call& call, void* handle, uint64_t blocks, CUstream stream, Launch launch) {
  const Kernel* const kernel = kernel_of(handle);
  if (!kernel) return launch(handle);
  if (kernel->facts->timed.unit) return launch_timed(*kernel, blocks, call.stream(stream), launch);
  void* const chosen = kernel->handle_for_launch(blocks);
  const CUresult result = launch(chosen);
  if (result != CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES && result != CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
    return result;
  // If plain code is refused too, the error is the program's own to handle.
  if (kernel->facts->changed || (chosen != handle && launch(handle) == CUDA_SUCCESS)) stop_at(*kernel);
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
  return route(call, handle, uint64_t{x} * y * z, stream, [&](void* chosen) {
    return call(chosen, x, y, z, width, height, depth, shared, stream, arguments, extra);
  });
}

CUresult hooks::launch_cooperative(const Call& call, void* handle, unsigned x, unsigned y, unsigned z,
                                   unsigned width, unsigned height, unsigned depth, unsigned shared,
                                   CUstream stream, void** arguments) {
  return route(call, handle, uint64_t{x} * y * z, stream, [&](void* chosen) {
    return call(chosen, x, y, z, width, height, depth, shared, stream, arguments);
  });
}

CUresult hooks::launch_ex(const Call& call, const CUlaunchConfig* config, void* handle, void** arguments,
                          void** extra) {
  const auto with = [&](void* chosen) { return call(config, chosen, arguments, extra); };
  if (!config) return with(handle);
  return route(call, handle, uint64_t{config->gridDimX} * config->gridDimY * config->gridDimZ,
               config->hStream, with);
}

CUresult hooks::destroy_context(const Call& call, CUcontext context) { return end_context(call, context); }
CUresult hooks::release_context(const Call& call, CUdevice device) { return end_context(call, device); }

}  // namespace cp::preload
