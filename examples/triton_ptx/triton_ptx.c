/* Streams the weights of a matmul that Triton compiled, through the C API and without touching its PTX.
 *
 *   cp-triton-ptx test/inputs/grouped_matmul_ld.ptx           builds, runs and checks on a Hopper GPU
 *   cp-triton-ptx test/inputs/grouped_matmul_ld.ptx sm_90a    only builds and checks the report: no GPU
 *
 * The kernel computes y[e] = x[e] * w[e]^T for each expert e. */
#include <cp/cp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXPERTS = 23, M = 128, N = 4096, K = 7168, TILE_N = 64, THREADS = 128 };
static const size_t x_bytes = (size_t)EXPERTS * M * K;
static const size_t w_bytes = (size_t)EXPERTS * N * K;
static const size_t y_bytes = (size_t)EXPERTS * M * N * sizeof(int32_t);

static void require(bool condition, const char* message) {
  if (condition) return;
  fprintf(stderr, "cp-triton-ptx: %s\n", message);
  exit(1);
}

static void check(cp_result_t result) {
  const char* message = "";
  cpGetLastError(&message);
  require(result == CP_RESULT_SUCCESS, message);
}

static void* allocate(size_t bytes) {
  void* memory = calloc(bytes, 1);
  require(memory != NULL, "out of host memory");
  return memory;
}

static uint64_t next_random(void) { /* SplitMix64 */
  static uint64_t state = 0;
  uint64_t z = state += 0x9E3779B97F4A7C15U;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
  return z ^ (z >> 31);
}

static int8_t* random_matrices(size_t bytes) {
  uint64_t* words = allocate(bytes);
  for (size_t i = 0; i < bytes / sizeof *words; ++i) words[i] = next_random();
  return (int8_t*)words;
}

/* Freivalds' check of every element, in exact arithmetic modulo 2^64: y r = x (w^T r) for a random r. No
 * element overflows, and a wrong row passes with a probability below 2^-32. */
static bool is_product(const int8_t* x, const int8_t* w, const int32_t* y) {
  static uint64_t r[N], wr[K];
  for (int e = 0; e < EXPERTS; ++e) {
    memset(wr, 0, sizeof wr);
    for (int n = 0; n < N; ++n) {
      r[n] = next_random();
      for (int k = 0; k < K; ++k) wr[k] += (uint64_t)*w++ * r[n];
    }
    for (int m = 0; m < M; ++m) {
      uint64_t difference = 0;
      for (int k = 0; k < K; ++k) difference += (uint64_t)*x++ * wr[k];
      for (int n = 0; n < N; ++n) difference -= (uint64_t)*y++ * r[n];
      if (difference != 0) return false;
    }
  }
  return true;
}

/* Triton keeps the launch's shared memory outside the PTX; these files state it in their first lines. */
static uint32_t shared_bytes_of(const char* path) {
  static const char label[] = "dynamic shared memory ";
  char head[512] = {0};
  FILE* file = fopen(path, "r");
  require(file != NULL && fread(head, 1, sizeof head - 1, file) > 0, "cannot read the PTX file");
  fclose(file);
  const char* found = strstr(head, label);
  require(found != NULL, "the file's first lines do not state its dynamic shared memory");
  return (uint32_t)strtoul(found + strlen(label), NULL, 10);
}

static cp_program_handle_t build(cp_context_handle_t context, cp_device_handle_t device,
                                 cp_image_handle_t image, const char* policy) {
  const cp_build_desc_t desc = {.device_count = 1,
                                .devices = &device,
                                .policy_count = policy ? 1 : 0,
                                .policies = &policy,
                                .flags = CP_BUILD_IGNORE_POLICY_ENVIRONMENT};
  cp_program_handle_t program;
  check(cpProgramCreate(context, 1, &image, &program));
  check(cpProgramBuild(program, 1, &desc));
  return program;
}

static void check_report(cp_program_handle_t program, cp_device_handle_t device) {
  const void* text;
  size_t size;
  check(cpProgramGetOutput(program, device, CP_OUTPUT_REPORT, &text, &size));
  fwrite(text, 1, size, stdout);

  uint32_t count, loads = 0, others = 0;
  const cp_operand_info_t* operands;
  check(cpProgramListOperands(program, device, &count, &operands));
  for (uint32_t i = 0; i < count; ++i) {
    if (strcmp(operands[i].path, "1") == 0) {
      loads = operands[i].loads;
    } else {
      others += operands[i].loads + operands[i].stores;
    }
  }
  const cp_report_entry_t* entries;
  check(cpProgramListReport(program, device, &count, &entries));
  require(count > 0 && count == loads, "the policy did not reach each load of the weights");
  for (uint32_t i = 0; i < count; ++i) {
    require(strcmp(entries[i].operand, "1") == 0 && entries[i].kind == CP_ACCESS_KIND_LOAD,
            "the policy reached something other than a load of the weights");
    require(entries[i].outcome == CP_OUTCOME_APPLIED && strcmp(entries[i].before, entries[i].after) != 0,
            "a load of the weights did not change");
  }
  printf("The %u loads of the weights changed; the other %u accesses did not.\n", count, others);
}

static int32_t* multiply(cp_queue_handle_t queue, cp_program_handle_t program, uint32_t shared_bytes, void* x,
                         void* w, void* y) {
  void* const scratch = NULL; /* Triton appends two pointers that this kernel does not use. */
  const void* const arguments[] = {&x, &w, &y, &scratch, &scratch};
  const cp_launch_desc_t launch = {.grid = {EXPERTS, N / TILE_N, 1},
                                   .block = {THREADS, 1, 1},
                                   .shared_bytes = shared_bytes,
                                   .argument_count = 5,
                                   .arguments = arguments};
  const int32_t unwritten = INT32_MIN;
  int32_t* result = allocate(y_bytes);
  cp_kernel_handle_t kernel;
  check(cpProgramGetKernel(program, "gmm", &kernel));
  check(cpEnqueueFill(queue, y, &unwritten, sizeof unwritten, y_bytes));
  check(cpEnqueueLaunch(queue, kernel, &launch));
  check(cpEnqueueCopy(queue, result, y, y_bytes));
  check(cpQueueWait(queue));
  check(cpKernelRelease(kernel));
  return result;
}

static void check_results(cp_context_handle_t context, cp_program_handle_t plain,
                          cp_program_handle_t streamed, uint32_t shared_bytes) {
  int8_t* host_x = random_matrices(x_bytes);
  int8_t* host_w = random_matrices(w_bytes);
  void *x, *w, *y;
  cp_queue_handle_t queue;
  check(cpMemAlloc(context, x_bytes, NULL, &x));
  check(cpMemAlloc(context, w_bytes, NULL, &w));
  check(cpMemAlloc(context, y_bytes, NULL, &y));
  check(cpQueueCreate(context, NULL, &queue));
  check(cpEnqueueCopy(queue, x, host_x, x_bytes));
  check(cpEnqueueCopy(queue, w, host_w, w_bytes));

  int32_t* unmodified = multiply(queue, plain, shared_bytes, x, w, y);
  int32_t* result = multiply(queue, streamed, shared_bytes, x, w, y);
  require(memcmp(result, unmodified, y_bytes) == 0, "the result differs from the unmodified kernel's");
  require(is_product(host_x, host_w, result), "the result differs from the host's");
  printf("All %zu results equal the unmodified kernel's and the host's.\n", y_bytes / sizeof *result);

  free(result);
  free(unmodified);
  free(host_w);
  free(host_x);
  check(cpQueueRelease(queue));
  check(cpMemFree(context, y));
  check(cpMemFree(context, w));
  check(cpMemFree(context, x));
}

int main(int argc, char** argv) {
  if (argc != 2 && argc != 3) {
    fputs("usage: cp-triton-ptx FILE.ptx [OFFLINE_TARGET]\n", stderr);
    return 2;
  }
  const bool offline = argc == 3;
  cp_device_handle_t device;
  if (offline) {
    check(cpGetOfflineDevice(argv[2], &device));
  } else {
    uint32_t count;
    const cp_device_handle_t* devices;
    check(cpListDevices(&count, &devices));
    device = devices[0];
  }

  const cp_image_desc_t code = {.path = argv[1]};
  cp_image_handle_t image;
  cp_context_handle_t context;
  check(cpImageCreate(&code, &image));
  check(cpContextCreate(1, &device, &context));
  cp_program_handle_t plain = build(context, device, image, NULL);
  cp_program_handle_t streamed = build(context, device, image, "gmm:1=stream");
  check_report(streamed, device);
  if (!offline) check_results(context, plain, streamed, shared_bytes_of(argv[1]));

  check(cpProgramRelease(streamed));
  check(cpProgramRelease(plain));
  check(cpContextRelease(context));
  check(cpImageRelease(image));
  return 0;
}
