// Warps have 32 threads, also where two of them share a wavefront. The block ends in half a warp.
#include <algorithm>

#include "check.h"

constexpr int threads = 112;
enum {
  ballot,
  active,
  indexed,
  up,
  down,
  butterfly,
  wide,
  whole_sum,
  tile_sum,
  least,
  match,
  vote,
  exchanged,
  counted,
  rows
};

__global__ void __launch_bounds__(threads, 2) use_warps(unsigned long long (*out)[threads]) {
  const int t = threadIdx.x + blockDim.x * threadIdx.y, lane = t % warpSize;
  const unsigned all = __ballot_sync(~0u, true);
  out[ballot][t] = __ballot_sync(all, t % 5 == 0);
  if (t % 3 == 0) out[active][t] = __activemask();
  out[indexed][t] = __shfl_sync(all, t, 35);
  out[up][t] = __shfl_up_sync(all, t, 2);
  out[down][t] = __shfl_down_sync(all, t, 3, 8);
  out[butterfly][t] = __shfl_xor_sync(all, t, 5);
  out[wide][t] = __shfl_sync(all, (1ull << 32) * t + 7, 1);
  out[whole_sum][t] = __reduce_add_sync(all, t);
  out[tile_sum][t] = __reduce_add_sync(0xfu << (lane & ~3), t);
  const unsigned odd = __ballot_sync(all, t % 2);
  if (t % 2) out[least][t] = -__reduce_min_sync(odd, -t);
  out[match][t] = __match_any_sync(all, double(t / 5));
  out[vote][t] = 2 * __any_sync(all, t == 40) + __all_sync(all, t < 70);

  __shared__ int box[threads];
  box[t] = t;
  __syncwarp(all);
  out[exchanged][t] = box[t ^ 9];
  out[counted][t] = __syncthreads_count(t % 4 == 0);
}

int main() {
  auto* out = reinterpret_cast<unsigned long long(*)[threads]>(zeros<unsigned long long>(rows * threads));
  use_warps<<<1, dim3(16, threads / 16)>>>(out);
  wait();
  for (int t = 0; t < threads; ++t) {
    const int first = t / 32 * 32, end = std::min(first + 32, threads);
    const auto lanes = [&](auto test) {
      unsigned mask = 0;
      for (int other = first; other < end; ++other) mask |= unsigned(test(other)) << (other - first);
      return mask;
    };
#define EXPECT(row, wanted) expect(#row, t, out[row][t], wanted)
    EXPECT(ballot, lanes([](int other) { return other % 5 == 0; }));
    EXPECT(active, t % 3 ? 0 : lanes([](int other) { return other % 3 == 0; }));
    EXPECT(indexed, first + 3);
    EXPECT(up, t - first < 2 ? t : t - 2);
    EXPECT(down, t % 8 < 5 ? t + 3 : t);
    EXPECT(butterfly, t ^ 5);
    EXPECT(wide, (1ull << 32) * (first + 1) + 7);
    EXPECT(whole_sum, (first + end - 1) * (end - first) / 2);
    EXPECT(tile_sum, t / 4 * 16 + 6);
    EXPECT(least, t % 2 ? end - 1 : 0);
    EXPECT(match, lanes([&](int other) { return other / 5 == t / 5; }));
    EXPECT(vote, 2 * (first == 32) + (end <= 70));
    EXPECT(exchanged, t ^ 9);
    EXPECT(counted, threads / 4);
  }
  return verdict();
}
