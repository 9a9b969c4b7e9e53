// Host code that calls the runtime, a C function and OpenMP.
#include <cuda_runtime.h>

#include <cstdio>

extern "C" void count(int* values, int size);
int launch(const int* values, int* results);

int main() {
  int values[64];
  int results[2] = {32, 0};
  count(values, 64);
  int* memory = nullptr;
  cudaMalloc(&memory, sizeof values + sizeof results);
  cudaMemcpy(memory, values, sizeof values, cudaMemcpyHostToDevice);
  cudaMemcpy(memory + 64, results, sizeof results, cudaMemcpyHostToDevice);
  const int size_on_host = launch(memory, memory + 64);
  cudaMemcpy(results, memory + 64, sizeof results, cudaMemcpyDeviceToHost);

  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads = 1;
  std::printf("sum %d, %d threads, enumerations of %d and %d bytes\n", results[0], threads, size_on_host,
              results[1]);
  return cudaGetLastError();
}
