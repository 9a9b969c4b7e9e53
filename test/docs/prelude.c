/* Runs the fragment whose number is the argument, and fails if any of its calls did. */
#include "prelude.h"

const cp_device_handle_t* devices;
cp_device_handle_t device;
cp_context_handle_t context;
cp_queue_handle_t queue;
cp_image_handle_t image;
cp_program_handle_t program;
cp_kernel_handle_t kernel, step, streamed_variant;
cp_launch_desc_t launch, other_launch;
uint32_t blocks = 8;
float *x, *w, *y;
void *data, *source, *destination;
size_t size = sizeof(float) * 8 * 128;
cp_graph_handle_t graph;
cp_event_handle_t event;
void* pointer;

/* Fragments seldom look at results, but a failure leaves its message. */
static void exit_on_failure(void) {
  const char *message = "", *tuner = "";
  cpGetLastError(&message);
  cpTuneGetLastError(&tuner);
  if (!*message && !*tuner) return;
  fprintf(stderr, "%s\n%s\n", message, tuner);
  _Exit(1);
}

static void* zeros(void) {
  void* memory = NULL;
  cpMemAlloc(context, size, NULL, &memory);
  cpEnqueueFill(queue, memory, "", 1, size);
  return memory;
}

static void build(void) {
  const cp_image_desc_t code = {.path = "gemm.cu"};
  const char* const policy = "gemm:w=stream";
  const cp_variant_t streamed = {"streamed", 1, &policy};
  bool has_variants = false;
  cpDeviceHasFeature(device, CP_FEATURE_VARIANTS, &has_variants);
  const cp_build_desc_t desc = {.variant_count = has_variants, .variants = &streamed};
  cpImageCreate(&code, &image);
  cpProgramCreate(context, 1, &image, &program);
  cpProgramBuild(program, 1, &desc);
  exit_on_failure();
  cpProgramGetKernel(program, "gemm", &kernel);
  step = kernel;
  if (has_variants) cpKernelGetVariant(kernel, "streamed", &streamed_variant);
}

int main(int argc, char** argv) {
  static const void* const arguments[] = {&x, &w, &y};
  uint32_t count = 0;
  if (argc != 2) return 2;
  cpListDevices(&count, &devices);
  exit_on_failure();
  device = devices[0];
  cpContextCreate(count, devices, &context);
  cpQueueCreate(context, NULL, &queue);
  build();
  x = zeros();
  w = zeros();
  y = zeros();
  data = zeros();
  source = zeros();
  destination = zeros();
  launch = other_launch = (cp_launch_desc_t){
      .grid = {blocks, 1, 1}, .block = {128, 1, 1}, .argument_count = 3, .arguments = arguments};
  cpQueueWait(queue);
  exit_on_failure();

  run_fragment((int)strtol(argv[1], NULL, 10));
  cpQueueWait(queue);
  exit_on_failure();
  return 0;
}
