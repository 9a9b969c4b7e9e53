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

int launch(const int* values, int* results) {
  add_up<<<1, threads()>>>(values, results);
  return sizeof(Small);
}
