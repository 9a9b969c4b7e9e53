/* libcp's main job in C99: build a kernel for a device with a policy, set its variable, run it and check it.
 */
#include <cp/cp.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCKS = 16, THREADS = 256, COUNT = BLOCKS * THREADS };

static const char source[] =
    "#include <cp/kernel.h>\n"
    "CP_VARIABLE uint32_t bias;\n"
    "CP_KERNEL void square(const CP_GLOBAL uint32_t* in, CP_GLOBAL uint32_t* out) {\n"
    "  out[cp_global_id(0)] = in[cp_global_id(0)] * in[cp_global_id(0)] + bias;\n"
    "}\n";

static uint32_t bias = 42; /* Its address is the key to the device's instance. */

static void check(cp_result_t result) {
  const char* message = "";
  if (result == CP_RESULT_SUCCESS) return;
  cpGetLastError(&message);
  fprintf(stderr, "main_job: %s\n", message);
  exit(1);
}

static cp_program_handle_t build(cp_context_handle_t context, cp_device_handle_t device) {
  const cp_image_desc_t code = {.path = "square.cu", .data = source};
  const cp_variable_desc_t variable = {.name = "bias", .host_address = &bias, .size = sizeof bias};
  const char* const policy = "square:0=stream";
  const cp_build_desc_t desc = {
      .device_count = 1, .devices = &device, .policy_count = 1, .policies = &policy};
  cp_image_handle_t image;
  cp_program_handle_t program;
  const void* report;
  size_t size;
  check(cpImageCreate(&code, &image));
  check(cpImageRegisterVariable(image, &variable));
  check(cpProgramCreate(context, 1, &image, &program));
  check(cpProgramBuild(program, 1, &desc));
  check(cpImageRelease(image));
  check(cpProgramGetOutput(program, device, CP_OUTPUT_REPORT, &report, &size));
  fwrite(report, 1, size, stdout);
  return program;
}

static void run(cp_context_handle_t context, cp_program_handle_t program, uint32_t values[COUNT]) {
  const size_t bytes = COUNT * sizeof *values;
  void *in, *out;
  const void* const arguments[] = {&in, &out};
  const cp_launch_desc_t launch = {
      .grid = {BLOCKS, 1, 1}, .block = {THREADS, 1, 1}, .argument_count = 2, .arguments = arguments};
  cp_queue_handle_t queue;
  cp_kernel_handle_t kernel;
  cp_variable_handle_t variable;
  check(cpMemAlloc(context, bytes, NULL, &in));
  check(cpMemAlloc(context, bytes, NULL, &out));
  check(cpQueueCreate(context, NULL, &queue));
  check(cpProgramGetKernel(program, "square", &kernel));
  check(cpProgramGetVariable(program, "bias", &variable));

  check(cpEnqueueWriteVariable(queue, variable, 0, &bias, sizeof bias));
  check(cpEnqueueCopy(queue, in, values, bytes));
  check(cpEnqueueLaunch(queue, kernel, &launch));
  check(cpEnqueueCopy(queue, values, out, bytes));
  check(cpQueueWait(queue));

  check(cpVariableRelease(variable));
  check(cpKernelRelease(kernel));
  check(cpQueueRelease(queue));
  check(cpMemFree(context, out));
  check(cpMemFree(context, in));
}

int main(void) {
  static uint32_t values[COUNT];
  uint32_t count, wrong = 0;
  const cp_device_handle_t* devices;
  cp_context_handle_t context;
  check(cpListDevices(&count, &devices));
  check(cpContextCreate(1, devices, &context));
  cp_program_handle_t program = build(context, devices[0]);

  for (uint32_t i = 0; i < COUNT; ++i) values[i] = i;
  run(context, program, values);
  for (uint32_t i = 0; i < COUNT; ++i) wrong += values[i] != i * i + bias;
  printf("%u of %d results are wrong.\n", wrong, COUNT);

  check(cpProgramRelease(program));
  check(cpContextRelease(context));
  return wrong != 0;
}
