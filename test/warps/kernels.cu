// Kernels whose threads depend on each other. Each fills `out`, which starts as zeros.

__device__ int thread() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

// Warp functions

// Only one lane gives `ticket` a value.
extern "C" __global__ void unset_in_other_lanes(int* out) {
  int t = thread(), ticket;
  if (t % 32 == 0) ticket = atomicAdd(out + 64 + t, 5);
  ticket = __shfl_sync(~0u, ticket, 0);
  out[t] = ticket + out[64 + t];
}

extern "C" __global__ void two_call_sites(unsigned* out) {
  int t = thread();
  if (t & 1) {
    out[t] = __ballot_sync(~0u, 1);
  } else {
    atomicAdd(out + t, __ballot_sync(~0u, t % 32 < 4));
  }
}

// The halves of a warp go round a different number of times, and then meet again.
extern "C" __global__ void half_warps(int* out) {
  int t = thread(), value = t;
  unsigned half = t & 16 ? 0xffff0000 : 0xffff;
  for (int round = 0; round < (t & 16 ? 3 : 1) + out[t]; ++round) value = __shfl_sync(half, value, t + 1, 16);
  out[t] = __shfl_xor_sync(~0u, value, 16);
}

extern "C" __global__ void some_lanes(int* out) {
  int t = thread();
  unsigned mask = __ballot_sync(~0u, t % 3 == 0);
  if (t % 3 != 0) return;
  out[t] = __reduce_add_sync(mask, t) * 1000 + __reduce_min_sync(mask, -t) + __all_sync(mask, t % 3 == 0);
}

extern "C" __global__ void active_lanes(unsigned* out) {
  int t = thread();
  if (t % 4 == 1) out[t] = __match_any_sync(__activemask(), double(t / 8));
}

extern "C" __global__ void far_shuffles(int* out) {
  int t = thread();
  out[t] = __shfl_down_sync(~0u, t, 33 + out[t]) * 1000 + __shfl_up_sync(~0u, t, 34 + out[t]);
}

// A warp that runs in step

extern "C" __global__ void volatile_sum(int* out) {
  __shared__ volatile int s[64];
  int t = thread();
  s[t] = 1;
  __syncthreads();
  if (t < 32) {
    for (int d = 32; d; d /= 2) s[t] += s[t + d];
  }
  if (t == 0) *out = s[0];
}

__device__ __attribute__((noinline)) void scan(volatile int* s, int lane, int width) {
  for (int d = 1; d < width; d *= 2) {
    if (lane >= d) s[0] += s[-d];
  }
}

// Only some lanes scan, and the others must wait for them before they read the total.
extern "C" __global__ void volatile_scan(int* out) {
  __shared__ int s[64];
  int t = thread(), width = 20 + out[t];
  s[t] = 1;
  if (t % 32 < width) scan(s + t, t % 32, width);
  volatile int* sums = s;
  out[t] = sums[t] * 100 + sums[t / 32 * 32 + width - 1];
}

// Programs rely on this too, although nothing is volatile.
extern "C" __global__ void plain_sum(int* out) {
  __shared__ int s[64];
  int t = thread(), lane = t % 32;
  s[t] = t;
  for (int d = 16 + out[t]; d > 0; d /= 2) {
    if (lane < d) s[t] += s[t + d];
  }
  out[t] = s[t - lane];
}

// Each group of 8 lanes writes columns and reads rows, with no barrier in the kernel.
extern "C" __global__ void plain_transpose(int* out) {
  __shared__ int s[8][65];
  const int t = threadIdx.x;
  for (int row = 0; row < 8; ++row) s[row][t] = out[t] + row * t;
  for (int column = 0; column < 8; ++column) out[t] += s[t % 8][t - t % 8 + column];
}

// The second sum stores to `partial` with no barrier after the first has read it.
__device__ int block_sum(int value) {
  __shared__ int partial[2];
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  return partial[0] + partial[1];
}
extern "C" __global__ void two_block_sums(int* out) {
  const int first = block_sum(threadIdx.x + out[threadIdx.x]);
  out[threadIdx.x] = first + block_sum(first);
}

// After the fence, lane 0 counts on the stores of its whole warp.
extern "C" __global__ void fence_for_the_warp(int* out) {
  const int t = thread();
  out[t] = 7;
  __threadfence();
  if (t % 32 == 0) atomicAdd(out + t + 31, 1);
  __syncthreads();
  atomicAdd(out + 64 + t, 2);
  __threadfence();
  if (t % 32 == 0) out[t] = atomicAdd(out + 64 + t + 31, 0);
}

// The lanes that skip the branch must wait for the store, although the branch goes on after it.
extern "C" __global__ void store_in_branch(int* out) {
  __shared__ volatile int s[2];
  int t = thread(), own = 0;
  if (t % 32 == 0) s[t / 32] = 0;
  __syncthreads();
  if (t % 32 == 7) {
    s[t / 32] = 100 + t;
    own = s[t / 32];
  }
  out[t] = s[t / 32] + own;
}

// The first lanes go round once more, and the others must wait for them. The loop reads its bound in each
// round, as one that waits would, and the extra round is the one in which the host lets other threads run.
extern "C" __global__ void uneven_rounds(int* out) {
  __shared__ volatile int s[64];
  int t = thread();
  s[t] = 0;
  for (int i = t % 32; i < 997 + ((volatile int*)out)[64]; i += 32) s[t] += 1;
  for (int d = 16; d > 0; d /= 2) s[t] += s[t ^ d];
  out[t] = s[t];
}

// Threads that wait for each other

// One lane waits for the other warp. The rest of its warp must not add up their values without it.
extern "C" __global__ void sum_after_wait(int* out) {
  __shared__ volatile int s[64];
  int t = thread();
  s[t] = 0;
  if (t == 5) {
    while (atomicAdd(out + 64, 0) == 0) continue;
  }
  s[t] = 1;
  for (int d = 16; d > 0; d /= 2) s[t] += s[t ^ d];
  out[t] = s[t];
  if (t == 63) atomicExch(out + 64, 1);
}

extern "C" __global__ void last_to_first(int* out) {
  __shared__ volatile int turn;
  int t = thread();
  if (t == 0) turn = 63;
  __syncthreads();
  while (turn != t) continue;
  out[t] = atomicAdd(out + 64, 1);
  __threadfence_block();
  turn = t - 1;
}

__device__ __attribute__((noinline)) void lock(int* mutex) {
  while (atomicCAS(mutex, 0, 1) != 0) continue;
}

extern "C" __global__ void locked_sum(int* out) {
  volatile int* sum = out;
  for (int round = 0; round < 2; ++round) {
    lock(out + 1);
    *sum += thread();
    __threadfence();
    atomicExch(out + 1, 0);
    __syncthreads();
  }
}

// The second warp writes the flag only after a warp function, which must not wait for the first warp.
extern "C" __global__ void wait_for_other_warp(int* out) {
  int t = thread();
  if (t < 32) {
    while (atomicAdd(out + 64, 0) == 0) continue;
  }
  out[t] = __shfl_sync(~0u, t, 5);
  if (t == 63) atomicExch(out + 64, 1);
}

// A barrier for a grid that a GPU holds at once, and the host's few threads do not. Launched by itself.
extern "C" __global__ void all_blocks_meet(unsigned* out) {
  const unsigned blocks = gridDim.x * gridDim.y;
  if (thread() == 0) {
    atomicAdd(out, 1);
    while (atomicAdd(out, 0) < blocks) continue;
    out[1 + blockIdx.x + gridDim.x * blockIdx.y] += 1;
  }
}

// Barriers and shared memory

// The two warps are at different barriers, and the first goes round its loop to another.
extern "C" __global__ void two_barriers(int* out) {
  __shared__ int s;
  int t = thread();
  if (t < 32) {
    for (int round = 0; round < 3 + out[t]; ++round) {
      __syncthreads();
      __syncthreads();
      atomicAdd(out + 64 + t, s);
    }
  } else {
    for (int round = 0; round < 3 + out[t]; ++round) {
      __syncthreads();
      if (t == 32) s = 1 << round;
      __syncthreads();
    }
  }
}

extern "C" __global__ void wrapped_index(int* out) {
  __shared__ int s[64];
  int t = thread();
  s[t] = t;
  __syncthreads();
  out[t] = (s + 4)[~unsigned(out[t] + 1)];
}
