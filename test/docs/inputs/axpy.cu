#include <cp/kernel.h>

CP_VARIABLE float scale;

CP_KERNEL void axpy(CP_GLOBAL const float* x, CP_GLOBAL float* y, uint32_t count) {
  const uint64_t i = cp_global_id(0);
  if (i < count) y[i] += scale * x[i];
}
