// A kernel with the function that launches it. Every pass over it gives one warning.
#ifdef __CUDA_ARCH__
#include "device only.h"
#endif

enum Small { small };

[[deprecated("an old function")]] static int threads() { return 64; }

__global__ void add_up(const int* values, int* results) {
#ifdef __CUDA_ARCH__
  atomicAdd(&results[0], doubled(values[threadIdx.x]));
  results[1] = sizeof(Small);
#endif
}

__global__ void nothing() {}

// A launch from a static object's constructor.
static const cudaError_t early = (nothing<<<1, 1>>>(), cudaGetLastError());

int launch(const int* values, int* results) {
  if (early != cudaSuccess) return -1;
  add_up<<<1, threads()>>>(values, results);
  return sizeof(Small);
}
