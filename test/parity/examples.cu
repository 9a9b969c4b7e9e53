// Portable kernels. Each takes 4,096 words and writes as many, which start as zeros.
#include <cp/kernel.h>

#define PARAMETERS CP_GLOBAL const uint32_t *in, CP_GLOBAL uint32_t *out

// Its values are exact, so it does not matter whether a compiler fuses the two operations.
CP_KERNEL void saxpy(PARAMETERS) {
  const uint64_t i = cp_global_id(0);
  out[i] = static_cast<uint32_t>(2.5f * static_cast<float>(in[i] & 0xffff) + static_cast<float>(i));
}

CP_KERNEL void reduce(PARAMETERS) {
  CP_SHARED uint32_t sums[64];
  const uint32_t own = cp_thread_id(0);
  sums[own] = in[cp_global_id(0)];
  for (uint32_t half = 32; half > 0; half /= 2) {
    cp_barrier();
    if (own < half) sums[own] += sums[own + half];
  }
  if (own == 0) cp_atomic_add(out, sums[0]);
}

CP_KERNEL void histogram(PARAMETERS) { cp_atomic_add(out + in[cp_global_id(0)] % 251, 1u); }

// A running sum within each block.
CP_KERNEL void scan(PARAMETERS) {
  CP_DYNAMIC_SHARED(uint32_t, sums);
  const uint32_t own = cp_thread_id(0);
  sums[own] = in[cp_global_id(0)];
  for (uint32_t step = 1; step < cp_block_size(0); step *= 2) {
    cp_barrier();
    const uint32_t earlier = own >= step ? sums[own - step] : 0;
    cp_barrier();
    sums[own] += earlier;
  }
  out[cp_global_id(0)] = sums[own];
}

CP_CONSTANT uint32_t weights[3] = {3, 5, 7};

CP_KERNEL void stencil(PARAMETERS) {
  const uint64_t i = cp_global_id(0);
  for (uint32_t k = 0; k < 3; ++k) out[i] += weights[k] * in[(i + k) % cp_global_size(0)];
}

// The square of a 64 by 64 matrix, in tiles of 8 by 8.
CP_KERNEL void square(PARAMETERS) {
  CP_SHARED uint32_t left[8][8];
  CP_SHARED uint32_t right[8][8];
  const uint32_t x = cp_thread_id(0), y = cp_thread_id(1);
  const uint64_t column = cp_global_id(0), row = cp_global_id(1);
  uint32_t sum = 0;
  for (uint32_t tile = 0; tile < 64; tile += 8) {
    left[y][x] = in[row * 64 + tile + x];
    right[y][x] = in[(tile + y) * 64 + column];
    cp_barrier();
    for (uint32_t k = 0; k < 8; ++k) sum += left[y][k] * right[k][x];
    cp_barrier();
  }
  out[row * 64 + column] = sum;
}
