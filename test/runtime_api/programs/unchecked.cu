// A program that checks no error until its end, as many do. It prints what a wait then returns.
// With an argument its kernel fails an assertion.
#include <cassert>
#include <cstdio>

__global__ void store(int* out, const int* in, bool fail) {
  assert(!fail);
  *out = *in + 1;
}

int main(int count, char**) {
  int* words = nullptr;
  cudaMalloc(&words, 2 * sizeof(int));
  cudaMemset(words, 0, 2 * sizeof(int));
  for (int i = 0; i < 3; ++i) store<<<1, 1>>>(words, words + 1, count > 1);
  cudaGetLastError();
  int result = -1;
  const cudaError_t copied = cudaMemcpy(&result, words, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%d %s %s\n", result, cudaGetErrorName(copied), cudaGetErrorName(cudaDeviceSynchronize()));
}
