// Cooperative groups within a block: ranks, shuffles, votes, reductions, scans and copies.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_pipeline.h>

#include "check.h"

namespace cg = cooperative_groups;

struct Triple {
  short a, b, c;
};

// What tiles of every size and coalesced groups have.
template <class Group>
__device__ void collectives(int* failed, const Group& group, int rank, int size) {
  EXPECT(group.thread_rank() == rank && group.size() == size);
  EXPECT(group.shfl(rank * 0.5, size - 1) == (size - 1) * 0.5);
  EXPECT(group.any(rank == size - 1) && !group.all(rank != size - 1));
  EXPECT(cg::reduce(group, rank, cg::plus<int>()) == size * (size - 1) / 2);
  EXPECT(cg::reduce(group, -1.0f - rank, cg::less<float>()) == -size);
  EXPECT(cg::inclusive_scan(group, rank) == rank * (rank + 1) / 2);
  EXPECT(cg::exclusive_scan(group, rank + 1, [](int a, int b) { return max(a, b); }) == rank);
}

// What only groups within a warp have.
template <class Group>
__device__ void lanes(int* failed, const Group& group, int rank, int size) {
  collectives(failed, group, rank, size);
  EXPECT(group.shfl_up(rank, 2) == (rank >= 2 ? rank - 2 : rank));
  EXPECT(group.shfl_down(Triple{0, 0, short(rank)}, 1).c == min(rank + 1, size - 1));
  EXPECT(group.ballot(rank % 2 == 0) == (0x55555555u & ~0u >> (32 - size)));
  EXPECT(group.match_any(rank / 2) == (3u << (rank & ~1) & ~0u >> (32 - size)));
  EXPECT(cg::invoke_one_broadcast(group, [](int x) { return x + 1; }, size) == size + 1);
}

// Passes each thread's rank to the one before it, through the group's barrier.
__device__ int rotate(cg::thread_group group, int* slots) {
  slots[group.thread_rank()] = group.thread_rank();
  group.sync();
  const int next = slots[(group.thread_rank() + 1) % group.size()];
  cg::sync(group);
  return next;
}

constexpr int threads = 256;

__global__ void tiles(int* failed) {
  __shared__ int slots[threads];
  const cg::thread_block block = cg::this_thread_block();
  const int t = threadIdx.x + 16 * (threadIdx.y + 8 * threadIdx.z);
  EXPECT(block.thread_rank() == t && block.size() == threads && block.group_index().x == blockIdx.x);
  EXPECT(rotate(block, slots) == (t + 1) % threads);

  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  EXPECT(warp.meta_group_rank() == t / 32 && warp.meta_group_size() == 8 &&
         eight.meta_group_rank() == t % 32 / 8);
  EXPECT(eight.shfl_xor(t, 3) == (t ^ 3) && cg::this_thread().size() == 1);
  lanes(failed, eight, t % 8, 8);
  EXPECT(cg::reduce(warp, 1u << t % 32, cg::bit_or<unsigned>()) == ~0u);
  EXPECT(rotate(cg::tiled_partition(block, 4), slots + t / 4 * 4) == (t + 1) % 4);
}

__global__ void wide_tiles(int* failed) {
  __shared__ int slots[threads];
  const int t = threadIdx.x;
  const auto half = cg::tiled_partition<128>(cg::this_thread_block());
  collectives(failed, half, t % 128, 128);
  const auto quarter = cg::tiled_partition<64>(half);
  EXPECT(quarter.meta_group_rank() == t / 64 % 2);
  // Tiles need not pass their barriers equally often.
  for (int round = 0; round <= t / 64; ++round) {
    slots[t] = t + round;
    quarter.sync();
    EXPECT(slots[t ^ 32] == (t ^ 32) + round);
    quarter.sync();
  }
}

__global__ void parts(int* failed) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const int lane = warp.thread_rank();
  const cg::coalesced_group third = cg::labeled_partition(warp, lane % 3);
  EXPECT(third.meta_group_size() == 3 && third.meta_group_rank() == lane % 3);
  lanes(failed, third, lane / 3, lane % 3 == 2 ? 10 : 11);
  const cg::coalesced_group side = cg::binary_partition(warp, lane >= 20);
  EXPECT(side.size() == (lane >= 20 ? 12 : 20) && side.shfl(lane, 0) == (lane >= 20 ? 20 : 0));
  const cg::coalesced_group four = cg::tiled_partition(third, 4);
  EXPECT(four.thread_rank() == lane / 3 % 4 && four.shfl(lane, 0) == lane / 12 * 12 + lane % 3);
}

// One atomic for each group of threads that arrive together gives every thread a place of its own.
__global__ void compact(int* count, int* places) {
  if (scramble(threadIdx.x) % 3 == 0) return;
  const cg::coalesced_group active = cg::coalesced_threads();
  int first = 0;
  if (active.thread_rank() == 0) first = atomicAdd(count, active.size());
  atomicAdd(&places[active.shfl(first, 0) + active.thread_rank()], 1);
}

__global__ void copies(int* failed, const int* numbers) {
  __shared__ __align__(16) int staged[2 * threads];
  const cg::thread_block block = cg::this_thread_block();
  const int t = threadIdx.x;
  cg::memcpy_async(block, staged, numbers, sizeof staged);
  cg::wait(block);
  EXPECT(staged[2 * threads - 1 - t] == 2 * threads - 1 - t);
  block.sync();
  cg::memcpy_async(block, staged, blockDim.x, numbers + 1, 3);
  cg::wait(block);
  EXPECT(staged[t] == (t < 3 ? t + 1 : t));
  block.sync();
  __pipeline_memcpy_async(&staged[2 * t], numbers + 6, 8, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  EXPECT(staged[2 * t] == 6 && staged[2 * t + 1] == 0);
}

int main() {
  expect(tiles, 3, dim3(16, 8, 2));
  expect(wide_tiles, 3, threads);
  expect(parts, 2, 64);

  const Array<int> count(1), places(threads);
  compact<<<1, threads>>>(count.data(), places.data());
  const std::vector<int> taken = places.read();
  int kept = 0;
  for (int t = 0; t < threads; ++t) kept += scramble(t) % 3 != 0;
  for (int t = 0; t < threads; ++t) CHECK(taken[t] == (t < kept), "place %d was taken %d times", t, taken[t]);

  std::vector<int> numbers(2 * threads);
  for (int i = 0; i < 2 * threads; ++i) numbers[i] = i;
  expect(copies, 2, threads, (const int*)Array<int>(numbers).data());
  return verdict();
}
