// Calls device code of other files. Its static variable has the same name as one of theirs.
#include <cstdio>

__device__ int twice(int value);

static __device__ int own;
__managed__ int result = 20;

static __global__ void compute() { result = twice(result) + own; }

int main() {
  const int one = 1;
  cudaMemcpyToSymbol(own, &one, sizeof one);
  compute<<<1, 1>>>();
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  std::printf("twice 20, and 3 from two statics: %d\n", result);
  return 0;
}
