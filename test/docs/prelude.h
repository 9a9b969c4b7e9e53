/* What the manual's fragments of C and C++ may use without declaring it. */
#ifndef CP_TEST_DOCS_PRELUDE_H
#define CP_TEST_DOCS_PRELUDE_H

#include <cp/cp.h>
#include <cp/tune.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The context has all of `devices`, three on host. `device` is the first, and has the queue and the memory.
 */
extern const cp_device_handle_t* devices;
extern cp_device_handle_t device;
extern cp_context_handle_t context;
extern cp_queue_handle_t queue;

/* inputs/gemm.cu, built. `kernel` and `step` are its gemm, and both launches give that x, w and y. */
extern cp_image_handle_t image;
extern cp_program_handle_t program;
extern cp_kernel_handle_t kernel, step, streamed_variant;
extern cp_launch_desc_t launch, other_launch;
extern uint32_t blocks;

/* Device memory, each of `size` bytes. */
extern float *x, *w, *y;
extern void *data, *source, *destination;
extern size_t size;

/* For results. */
extern cp_graph_handle_t graph;
extern cp_event_handle_t event;
extern void* pointer;

void run_fragment(int index);

#ifdef __cplusplus
}

#include <cp/cp.hpp>
#include <iostream>

template <class Wrapper, class Handle>
Wrapper wrap(Handle handle, cp_result_t (*retain)(Handle)) {
  cp::check(retain(handle));
  return Wrapper(handle);
}

/* In C++ these names are cp.hpp's classes. */
#define WRAP_HANDLES                                                  \
  const cp::Device device(::device);                                  \
  const auto context = wrap<cp::Context>(::context, cpContextRetain); \
  const auto queue = wrap<cp::Queue>(::queue, cpQueueRetain);         \
  const auto image = wrap<cp::Image>(::image, cpImageRetain);         \
  const auto program = wrap<cp::Program>(::program, cpProgramRetain); \
  const auto kernel = wrap<cp::Kernel>(::kernel, cpKernelRetain);
#else
#define WRAP_HANDLES
#endif

#endif
