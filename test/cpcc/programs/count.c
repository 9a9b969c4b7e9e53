/* It is not C++, since it has a variable called `new`. */
#include <cuda_runtime.h>

void count(int* values, int size) {
  for (int new = 0; new < size; ++new) values[new] = new + cudaSuccess;
}
