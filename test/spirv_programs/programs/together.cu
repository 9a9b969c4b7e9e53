// Barriers, warp functions and code that runs in step, where only some threads of a block take part.
#include "../../device_library/programs/check.h"

__device__ unsigned linear() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

// Thread t leaves after t / 8 rounds. In each, those that are left add their right neighbour's value.
__global__ void early_returns(int* failed, unsigned count) {
  __shared__ unsigned cells[101];
  const unsigned t = linear();
  if (t >= count) return;
  cells[t] = 1;
  for (unsigned round = 0; round < 5; ++round) {
    if (round == t / 8) return;
    __syncthreads();
    const unsigned right = cells[t + 1 < count ? t + 1 : t];
    EXPECT(right == 1u << round);
    EXPECT(__syncthreads_count(1) == count - 8 * (round + 1));
    cells[t] += right;
  }
}

// A value that only the remaining threads have loaded is needed in a loop between barriers.
__global__ void tiles(int* failed, const float* terms, int count, int last) {
  __shared__ float tile[64];
  const int t = threadIdx.x;
  if (t >= count) return;
  const float term = terms[t];
  float sum = 0;
  for (int part = 0; part <= last; ++part) {
    tile[t] = part;
    __syncthreads();
    for (int at = 0; at < count; ++at) sum += tile[at] + term;
    __syncthreads();
  }
  EXPECT(sum == 60 * (1 + 2 * 5));
}

// All threads load the flag from one address, but those that come late find it set and leave.
template <bool in_shared_memory>
__global__ void flag_set_meanwhile(int* failed, int* global_flag) {
  __shared__ int shared_flag, seen[64];
  int* const flag = in_shared_memory ? &shared_flag : global_flag;
  if (threadIdx.x == 0) *flag = 0;
  __syncthreads();
  const int set = seen[threadIdx.x] = *flag;
  if (threadIdx.x == 5) *flag = 1;
  if (set) return;
  __syncthreads();
  EXPECT(seen[threadIdx.x] == 0);
}

// All threads call each function. The block's last warp has 8 lanes.
__global__ void whole_warps(int* failed) {
  const unsigned t = linear(), lane = t % 32, lanes = t < 64 ? 32 : 8, all = t < 64 ? ~0u : 0xff;
  EXPECT(__activemask() == all);
  EXPECT(__shfl_sync(all, t, 3) == t - lane + 3);
  EXPECT(__shfl_xor_sync(all, t + 0.5, 5) == (t ^ 5) + 0.5);
  EXPECT(__ballot_sync(all, t % 2) == (0xaaaaaaaa & all));
  EXPECT(__reduce_add_sync(all, lane) == lanes * (lanes - 1) / 2);
  EXPECT(__reduce_min_sync(0xfu << lane / 4 * 4, 3 - int(lane)) == -int(lane / 4 * 4));
  EXPECT(__match_any_sync(all, (unsigned long long)(lane / 2) << 40) == 3u << lane / 2 * 2);
}

__device__ __attribute__((noinline)) unsigned sum_of(unsigned mask, unsigned value) {
  return __reduce_add_sync(mask, value);
}

__global__ void parts_of_warps(int* failed) {
  const unsigned t = linear(), lane = t % 32;
  __shared__ unsigned sums[3];
  if (lane % 3 == 0) {
    EXPECT(sum_of(0x49249249, 1) == 11);
    EXPECT(__shfl_sync(0x49249249, t, 30) == t - lane + 30);
  } else {
    EXPECT(sum_of(~0x49249249u, 2) == 42);
  }
  __syncwarp();
  // Each warp goes round as often as its number says, while the others wait at the barrier.
  unsigned value = lane;
  for (unsigned round = 0; round < t / 32; ++round) value = __shfl_xor_sync(~0u, value, 1 << round) + 32;
  if (lane == 0) sums[t / 32] = value;
  __syncthreads();
  EXPECT(sums[0] == 0 && sums[1] == 33 && sums[2] == 67);
  for (unsigned round = 0, mask = ~0u; round <= lane % 4; ++round) {
    EXPECT(__popc(mask) == 32 - 8 * round);
    mask = __ballot_sync(mask, round < lane % 4);
  }
  if (lane >= 20) return;
  EXPECT(__ballot_sync(~0u, 1) == 0xfffff);
}

__device__ void finish_sum(volatile unsigned* cells, unsigned t) {
  for (unsigned step = 32; step > 0; step /= 2) cells[t] += cells[t + step];
}

__global__ void in_step(int* failed) {
  extern __shared__ unsigned terms[];
  __shared__ volatile unsigned scan[128];
  const unsigned t = linear(), lane = t % 32;
  scan[t] = 1;
  for (unsigned step = 1; step < 32; step *= 2) {
    if (lane >= step) scan[t] += scan[t - step];
  }
  EXPECT(scan[t] == lane + 1);
  terms[t] = t;
  __syncthreads();
  if (t < 64) terms[t] += terms[t + 64];
  __syncthreads();
  if (t < 32) finish_sum(terms, t);
  if (t == 0) EXPECT(terms[0] == 127 * 64);
}

struct Nothing {};
struct Mixed {
  char letter;
  double4 wide;
  int* failed;
  bool flag;
};

__global__ void __launch_bounds__(32) parameters(bool yes, Nothing, Mixed mixed, short small, float big) {
  int* const failed = mixed.failed;
  EXPECT(yes && mixed.letter == 'x' && mixed.wide.w == 4 && mixed.flag && small == -3);
  EXPECT(int(big) == 0x7fffffff && unsigned(-big) == 0 && 1u << (35 + small) == 0);
  __shared__ unsigned short pair[2];
  pair[threadIdx.x] = 7;
  __syncthreads();
  EXPECT(atomicCAS(&pair[threadIdx.x], (unsigned short)7, (unsigned short)(threadIdx.x + 1)) == 7);
  __syncthreads();
  EXPECT(pair[0] == 1 && pair[1] == 2);
}

int main() {
  expect(early_returns, 3, dim3(10, 10), 90u);
  const Array<float> terms(std::vector<float>(60, 5));
  expect(tiles, 1, 64, terms.data(), 60, 1);
  const Array<int> flag(1);
  expect(flag_set_meanwhile<false>, 1, 64, flag.data());
  expect(flag_set_meanwhile<true>, 1, 64, flag.data());
  expect(whole_warps, 2, dim3(6, 4, 3));
  expect(parts_of_warps, 2, dim3(48, 2));

  const Array<int> failed(1);
  in_step<<<2, 128, 128 * sizeof(unsigned)>>>(failed.data());
  const Mixed mixed{'x', {1, 2, 3, 4}, failed.data(), true};
  parameters<<<1, 2>>>(true, {}, mixed, -3, 1e20f);
  const int line = failed.read()[0];
  CHECK(line == 0, "the kernel's check at line %d", line);
  parameters<<<1, 33>>>(true, {}, mixed, -3, 1e20f);
  CHECK(cudaGetLastError() != cudaSuccess, "a block larger than __launch_bounds__ was launched");
  return verdict();
}
