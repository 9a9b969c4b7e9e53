// The ways to launch, launches that do not fit, and what a kernel tells of itself.
#include "check.h"

struct Mixed {
  char small;
  double large;
  short numbers[5];
};

__global__ void mix(int* out, char a, Mixed b, double c) {
  *out = a + b.small + int(b.large) + b.numbers[4] + int(c);
}
__global__ void count_threads(int* out) { atomicAdd(out, 1); }
__global__ void __launch_bounds__(64) narrow(int* out) { *out = 1; }

__global__ void reverse(int* out, int words) {
  extern __shared__ int staged[];
  __shared__ int fixed[16];
  fixed[threadIdx.x % 16] = 0;
  staged[words - 1 - threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) *out = staged[words - blockDim.x] + fixed[*out % 16];
}

// Launches in the middle of other launches' arguments, each with its own shape.
int* nested(int* word, int depth) {
  if (depth > 0) count_threads<<<1, depth>>>(nested(word, depth - 1));
  return word;
}

void ways() {
  int* word = new_word();
  const auto taken = [&] {
    const int value = read(word);
    OK(cudaMemset(word, 0, sizeof(int)));
    return value;
  };
  const Mixed mixed{2, 30, {0, 0, 0, 0, 400}};
  mix<<<1, 1>>>(word, 1, mixed, 5000);
  CHECK(taken() == 5433);
  void (*const pointer)(int*) = count_threads;
  pointer<<<dim3(2, 3, 2), dim3(4, 2, 2)>>>(word);
  CHECK(taken() == 192);
  CHECK(nested(word, 5) == word && taken() == 15);
  void* arguments[] = {&word};
  OK(cudaLaunchKernel(count_threads, dim3(3), dim3(5), arguments));
  CHECK(taken() == 15);

  cudaLaunchAttribute attribute;
  attribute.id = cudaLaunchAttributePriority;
  attribute.val.priority = 0;
  const cudaLaunchConfig_t config{dim3(1), dim3(1), 0, nullptr, &attribute, 1};
  OK(cudaLaunchKernelEx(&config, mix, word, 1, mixed, 6000));  // The numbers are converted.
  CHECK(taken() == 6433);

  cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  if (!device.cooperativeLaunch) return;
  int per_unit = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_unit, count_threads, 32, 0));
  const int blocks = per_unit * device.multiProcessorCount;
  OK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(count_threads), blocks, 32, arguments));
  CHECK(taken() == blocks * 32);
  FAILS(cudaErrorCooperativeLaunchTooLarge,
        cudaLaunchCooperativeKernel(count_threads, blocks + 1, 32, arguments));
}

// CUDA 12 says "invalid configuration" where CUDA 13 says "invalid argument".
bool was_refused() {
  const cudaError_t error = cudaGetLastError();
  return error == cudaErrorInvalidConfiguration || error == cudaErrorInvalidValue;
}

void misfits() {
  int* word = new_word();
  count_threads<<<0, 1>>>(word);
  CHECK(was_refused());
  count_threads<<<1, 0>>>(word);
  CHECK(was_refused());
  count_threads<<<1, 1 << 20>>>(word);
  CHECK(was_refused());
  reverse<<<1, 32, 1 << 30>>>(word, 32);
  CHECK(was_refused());
  void* arguments[] = {&word};
  CHECK(cudaLaunchKernel(static_cast<void*>(&word), 1, 1, arguments, 0, nullptr) != cudaSuccess);
  cudaGetLastError();
  count_threads<<<1, 1>>>(word);  // None of those errors lasts.
  CHECK(read(word) == 1);
}

void attributes() {
  cudaDeviceProp device;
  cudaFuncAttributes kernel;
  OK(cudaGetDeviceProperties(&device, 0));
  OK(cudaFuncGetAttributes(&kernel, reverse));
  CHECK(kernel.sharedSizeBytes <= 1024 && kernel.maxThreadsPerBlock >= 256);
  const int most = static_cast<int>(device.sharedMemPerBlockOptin - kernel.sharedSizeBytes) - 1024;
  FAILS(cudaErrorInvalidValue,
        cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 30));
  OK(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  OK(cudaFuncSetCacheConfig(reverse, cudaFuncCachePreferShared));
  OK(cudaFuncGetAttributes(&kernel, reverse));
  CHECK(kernel.maxDynamicSharedSizeBytes == most);
  int* word = new_word();
  reverse<<<1, 32, most>>>(word, most / 4);
  CHECK(read(word) == 31);

  int blocks = 0, threads = 0;
  OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, count_threads));
  CHECK(blocks >= device.multiProcessorCount && threads % 32 == 0 && threads <= device.maxThreadsPerBlock);
  OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, narrow, 0, 64));
  CHECK(threads == 64);
  const auto shared_for = [&](int size) { return size > 96 ? size_t{1} << 30 : 128; };
  OK(cudaOccupancyMaxPotentialBlockSizeVariableSMem(&blocks, &threads, reverse, shared_for));
  CHECK(threads > 0 && threads <= 96);
}

int main() {
  ways();
  misfits();
  attributes();
  OK(cudaGetLastError());
  return finish();
}
