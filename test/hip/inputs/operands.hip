// `chosen` is the only operand of 8-byte elements, so its instructions can be told from the others'.
#include <hip/hip_runtime.h>

extern "C" __global__ void widths(double* chosen, float* other, const short* third) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const double value = chosen[i];
  chosen[i] = value * other[i];
  other[i] = value + third[i];
}
