// Every kind of variable, in a program whose device code is linked with that of variables_part.cu.
#include "check.h"

__managed__ int counter = 5;
static __managed__ int hidden = 2;
static __constant__ int factor = 1;
static __device__ int own = 100;
extern __device__ int unused_by_kernels;
__device__ int own_of_part();

static __global__ void update() {
  counter = counter * factor + own + own_of_part();
  ++hidden;
}

int main() {
  expect("counter", 0, counter, 5);
  const int three = 3;
  int read = 0;
  cudaMemcpyToSymbol(factor, &three, sizeof three);
  update<<<1, 1>>>();
  wait();
  expect("counter", 1, counter, 5 * 3 + 100 + 2000);
  expect("hidden", 0, hidden, 3);
  cudaMemcpyFromSymbol(&read, unused_by_kernels, sizeof read);
  expect("unused_by_kernels", 0, read, 42);
  return verdict();
}
