// The kernels that the launch tests need. An adapter that builds no source gets them through --binary.
#include <cp/kernel.h>

CP_KERNEL void add(CP_GLOBAL const uint32_t* in, CP_GLOBAL uint32_t* out, uint32_t addend, uint64_t count) {
  const uint64_t i = cp_global_id(0);
  if (i < count) out[i] = in[i] + addend;
}

// Each thread of the grid adds its own number, counted from 1, to its own word.
CP_KERNEL void number(CP_GLOBAL uint32_t* out) {
  const uint64_t row = cp_global_id(2) * cp_global_size(1) + cp_global_id(1);
  const uint64_t i = row * cp_global_size(0) + cp_global_id(0);
  out[i] += (uint32_t)i + 1;
}
