// Kernels that print, and one whose assertion fails. The test compares the output.
#include <cassert>
#include <cstdio>

__global__ void formats(const char* given, float third) {
  const char made[] = {'a', char('a' + threadIdx.x + 1), 'c', 0};
  printf("%d %5u %-4x| %lld %zu %c %hd\n", -1, 2u, 255, -(1ll << 40), sizeof third, 'q', short(-7));
  printf("%.3f %e %g %*.*f 100%%\n", third, 1e300, 0.5f, 6, 2, 2.0);
  printf("%s, %s, %.2s, %8s, %.*s %p\n", "literal", given, given, made, 1, made, (void*)16);
  printf(given, 0);
  printf("\n");
}

__global__ void lines() {
  printf("line %u of a kernel that prints much\n", blockIdx.x * blockDim.x + threadIdx.x);
}

__device__ __attribute__((noinline)) void require_small(unsigned value) { assert(value != 70 && "small"); }

__global__ void asserting(unsigned* out, unsigned first) {
  require_small(first + threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = 1;
}

int main() {
  char* given;
  unsigned* out;
  cudaMalloc(&given, 12);
  cudaMalloc(&out, 64 * sizeof *out);
  cudaMemcpy(given, "from memory", 12, cudaMemcpyHostToDevice);
  formats<<<1, 1>>>(given, 1 / 3.0f);
  cudaDeviceSynchronize();
  // Together these are more than a buffer holds at once.
  for (int round = 0; round < 50; ++round) {
    lines<<<20, 100>>>();
    cudaDeviceSynchronize();
  }
  asserting<<<1, 64>>>(out, 0);
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  asserting<<<1, 64>>>(out, 32);
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
