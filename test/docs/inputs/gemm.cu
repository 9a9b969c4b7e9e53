// The kernel that the manual names most. Only its parameters matter.
#include <cp/kernel.h>

CP_KERNEL void gemm(CP_GLOBAL const float* x, CP_GLOBAL const float* w, CP_GLOBAL float* y) {
  y[cp_global_id(0)] = x[cp_global_id(0)] * w[cp_global_id(0)];
}
