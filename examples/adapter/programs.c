/* Programs, kernels and launches. A "binary" is a text that names some of the kernels built in here. */
#include <string.h>

#include "minimal.h"

/* The kernels of `cp-conformance --print-kernels`. Each call is one thread, in a grid of `size` threads. */

static void add(const void* const* arguments, const uint64_t id[3], const uint64_t size[3]) {
  const uint32_t* in = *(const uint32_t* const*)arguments[0];
  uint32_t* out = *(uint32_t* const*)arguments[1];
  (void)size;
  if (id[0] < *(const uint64_t*)arguments[3]) out[id[0]] = in[id[0]] + *(const uint32_t*)arguments[2];
}

static void number(const void* const* arguments, const uint64_t id[3], const uint64_t size[3]) {
  const uint64_t i = (id[2] * size[1] + id[1]) * size[0] + id[0];
  (*(uint32_t* const*)arguments[0])[i] += (uint32_t)i + 1;
}

static const struct builtin {
  const char* name;
  void (*run)(const void* const* arguments, const uint64_t id[3], const uint64_t size[3]);
  uint32_t parameter_count;
  size_t parameter_sizes[4];
} builtins[] = {
    {"add", add, 4, {sizeof(void*), sizeof(void*), 4, 8}},
    {"number", number, 1, {sizeof(void*)}},
};
enum { BUILTIN_COUNT = sizeof builtins / sizeof *builtins };

/* The index of the kernel with this name, or BUILTIN_COUNT. */
static unsigned find_builtin(const char* name, size_t length) {
  unsigned i = 0;
  while (i < BUILTIN_COUNT && (strncmp(builtins[i].name, name, length) != 0 || builtins[i].name[length])) ++i;
  return i;
}

/* Programs */

struct cp_program_s {
  object self;
  const cp_image_view_t* image; /* A view stays valid after the application releases the image. */
  unsigned kernels;             /* Bit i is builtins[i]. Zero until the program is built. */
};
struct cp_kernel_s {
  object self;
  const struct builtin* code;
};

static void finish_program(object* self) { loader->release_view(((cp_program_handle_t)self)->image); }

/* Without CP_FEATURE_LINKING there is one image, and without CP_FEATURE_VARIABLES it has no registrations. */
static cp_result_t program_create(cp_context_handle_t context, uint32_t image_count,
                                  const cp_image_handle_t* images, cp_program_handle_t* program) {
  const cp_image_view_t* image = NULL;
  const cp_result_t result = loader->acquire_view(images[0], &image);
  (void)image_count;
  if (result != CP_RESULT_SUCCESS) return result;
  *program = create(sizeof **program, &context->self, finish_program);
  if (*program) {
    (*program)->image = image;
  } else {
    loader->release_view(image);
  }
  return created(*program, "cpProgramCreate");
}

static cp_result_t program_retain(cp_program_handle_t program) { return retain(&program->self); }
static cp_result_t program_release(cp_program_handle_t program) { return release(&program->self); }

/* Without device lists and policies there is one descriptor, and only its options are left to us. */
static cp_result_t program_build(cp_program_handle_t program, uint32_t desc_count,
                                 const cp_build_desc_t* descs) {
  const cp_image_view_t* const image = program->image;
  (void)desc_count;
  if (descs->option_count) {
    return fail(CP_RESULT_ERROR_UNSUPPORTED, "cpProgramBuild", "minimal:0 has no compiler to take '%s'",
                descs->options[0]);
  }
  if (image->format != CP_FORMAT_BINARY) {
    return fail(CP_RESULT_ERROR_UNSUPPORTED, "cpProgramBuild", "%s is no CP_FORMAT_BINARY", image->name);
  }
  unsigned kernels = 0;
  const char* const text = image->data;
  for (size_t at = 0; at < image->size; at += strspn(text + at, " \r\n")) {
    const size_t length = strcspn(text + at, " \r\n");
    const unsigned index = find_builtin(text + at, length);
    if (index == BUILTIN_COUNT) {
      return fail(CP_RESULT_ERROR_INVALID_IMAGE, "cpProgramBuild", "%s names no built-in kernel at byte %zu",
                  image->name, at);
    }
    kernels |= 1U << index;
    at += length;
  }
  lock();
  program->kernels = kernels;
  unlock();
  return CP_RESULT_SUCCESS;
}

/* Kernels */

static cp_result_t program_get_kernel(cp_program_handle_t program, const char* name,
                                      cp_kernel_handle_t* kernel) {
  lock();
  const unsigned kernels = program->kernels;
  unlock();
  if (!kernels) return fail(CP_RESULT_ERROR_NOT_BUILT, "cpProgramGetKernel", "the program is not built");
  const unsigned index = find_builtin(name, strlen(name));
  if (!(kernels >> index & 1)) {
    return fail(CP_RESULT_ERROR_NOT_FOUND, "cpProgramGetKernel", "the program has no kernel '%s'", name);
  }
  *kernel = create(sizeof **kernel, &program->self, NULL);
  if (*kernel) (*kernel)->code = &builtins[index];
  return created(*kernel, "cpProgramGetKernel");
}

static cp_result_t kernel_retain(cp_kernel_handle_t kernel) { return retain(&kernel->self); }
static cp_result_t kernel_release(cp_kernel_handle_t kernel) { return release(&kernel->self); }

#define REFUSE_LAUNCH(...) fail(CP_RESULT_ERROR_INVALID_LAUNCH, "cpEnqueueLaunch", __VA_ARGS__)

static cp_result_t check_launch(const struct builtin* code, const cp_launch_desc_t* desc) {
  const double threads = (double)desc->block.x * desc->block.y * desc->block.z; /* Cannot overflow. */
  if (threads < 1 || threads > MAX_BLOCK_THREADS) {
    return REFUSE_LAUNCH("a block must have 1 to %d threads, not %.0f", MAX_BLOCK_THREADS, threads);
  }
  if (desc->grid.x > MAX_GRID || desc->grid.y > MAX_GRID || desc->grid.z > MAX_GRID) {
    return REFUSE_LAUNCH("a grid has at most %d blocks each way", MAX_GRID);
  }
  if (desc->shared_bytes) return REFUSE_LAUNCH("minimal:0 has no shared memory");
  if (desc->argument_count != code->parameter_count) {
    return REFUSE_LAUNCH("'%s' takes %u arguments, not %u", code->name, code->parameter_count,
                         desc->argument_count);
  }
  for (uint32_t i = 0; i < desc->argument_count; ++i) {
    if (!desc->arguments[i]) {
      return fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "cpEnqueueLaunch", "arguments[%u] is NULL", i);
    }
    if (desc->argument_sizes && desc->argument_sizes[i] != code->parameter_sizes[i]) {
      return REFUSE_LAUNCH("argument %u of '%s' has %zu bytes, not %zu", i, code->name,
                           code->parameter_sizes[i], desc->argument_sizes[i]);
    }
  }
  return CP_RESULT_SUCCESS;
}

/* Launch flags and extensions each need a feature, so the loader has refused them. */
static cp_result_t enqueue_launch(cp_queue_handle_t queue, cp_kernel_handle_t kernel,
                                  const cp_launch_desc_t* desc) {
  if (kernel->self.owner->owner != queue->self.owner) {
    return fail(CP_RESULT_ERROR_INVALID_HANDLE, "cpEnqueueLaunch", "the kernel is of another context");
  }
  const cp_result_t result = check_launch(kernel->code, desc);
  if (result != CP_RESULT_SUCCESS) return result;
  const uint64_t size[3] = {(uint64_t)desc->grid.x * desc->block.x, (uint64_t)desc->grid.y * desc->block.y,
                            (uint64_t)desc->grid.z * desc->block.z};
  uint64_t id[3];
  lock();
  for (id[2] = 0; id[2] < size[2]; ++id[2]) {
    for (id[1] = 0; id[1] < size[1]; ++id[1]) {
      for (id[0] = 0; id[0] < size[0]; ++id[0]) kernel->code->run(desc->arguments, id, size);
    }
  }
  unlock();
  return CP_RESULT_SUCCESS;
}

void add_program_functions(cp_dispatch_t* table) {
  table->ProgramCreate = program_create;
  table->ProgramRetain = program_retain;
  table->ProgramRelease = program_release;
  table->ProgramBuild = program_build;
  table->ProgramGetKernel = program_get_kernel;
  table->KernelRetain = kernel_retain;
  table->KernelRelease = kernel_release;
  table->EnqueueLaunch = enqueue_launch;
}
