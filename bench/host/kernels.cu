// The benchmark's kernels. The OpenCL runtimes compile the same text, after the few definitions in
// opencl.cpp.
#ifndef __OPENCL_VERSION__
#include <cp/kernel.h>
#endif

#define TILE 16

CP_KERNEL void saxpy(CP_GLOBAL const float* x, CP_GLOBAL const float* y, CP_GLOBAL float* out, int n) {
  uint64_t i = cp_global_id(0);
  if (i < n) out[i] = 2 * x[i] + y[i];
}

CP_KERNEL void stencil(CP_GLOBAL const float* in, CP_GLOBAL const float* weights, CP_GLOBAL float* out,
                       int n) {
  int x = cp_global_id(0), y = cp_global_id(1), i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
    out[i] = weights[i] * in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n];
  }
}

CP_KERNEL void matmul(CP_GLOBAL const float* a, CP_GLOBAL const float* b, CP_GLOBAL float* c, int n) {
  CP_SHARED float left[TILE][TILE];
  CP_SHARED float right[TILE][TILE];
  int x = cp_thread_id(0), y = cp_thread_id(1), column = cp_global_id(0), row = cp_global_id(1);
  float sum = 0;
  for (int tile = 0; tile < n; tile += TILE) {
    left[y][x] = a[row * n + tile + x];
    right[y][x] = b[(tile + y) * n + column];
    cp_barrier();
    for (int k = 0; k < TILE; ++k) sum += left[y][k] * right[k][x];
    cp_barrier();
  }
  c[row * n + column] = sum;
}

CP_KERNEL void reduction(CP_GLOBAL const float* x, CP_GLOBAL const float* y, CP_GLOBAL float* sums, int n) {
  CP_SHARED float partial[256];
  uint32_t t = cp_thread_id(0);
  uint64_t i = cp_global_id(0);
  partial[t] = i < n ? x[i] * y[i] : 0;
  cp_barrier();
  for (uint32_t half_size = cp_block_size(0) / 2; half_size > 0; half_size /= 2) {
    if (t < half_size) partial[t] += partial[t + half_size];
    cp_barrier();
  }
  if (t == 0) sums[cp_block_id(0)] = partial[0];
}

CP_KERNEL void grid_stride(CP_GLOBAL const float* x, CP_GLOBAL const float* y, CP_GLOBAL float* out, int n) {
  for (int i = cp_global_id(0); i < n; i += cp_global_size(0)) out[i] = 2 * x[i] + y[i];
}

CP_KERNEL void plain_matmul(CP_GLOBAL const float* a, CP_GLOBAL const float* b, CP_GLOBAL float* c, int n) {
  int column = cp_global_id(0), row = cp_global_id(1);
  if (row >= n || column >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

CP_KERNEL void gaussian(CP_GLOBAL const float* x, CP_GLOBAL const float* y, CP_GLOBAL float* out, int n) {
  int i = cp_global_id(0);
  if (i < n) out[i] = y[i] * expf(-0.125f * x[i] * x[i]);
}

CP_KERNEL void wave(CP_GLOBAL const float* x, CP_GLOBAL const float* y, CP_GLOBAL float* out, int n) {
  int i = cp_global_id(0);
  if (i < n) out[i] = y[i] * sinf(2.5f * x[i]);
}
