// Locks in kernels with warp functions. A wrong order of the threads makes these spin for ever.
#include "../../device_library/programs/check.h"

constexpr unsigned blocks = 2, threads = 96, warps = blocks * threads / 32;
constexpr unsigned locked = 1u << 31;

// A warp locks a record and rewrites it whole, the lock's bit too. Lane 0 clears that bit after the fence.
__global__ void warp_rewrites_its_lock(unsigned* record) {
  const unsigned lane = threadIdx.x % 32, word = 31 - lane;
  for (bool taken = true; taken;)
    taken = __shfl_sync(~0u, lane == 0 && (atomicOr(record, locked) & locked), 0);
  __threadfence();
  record[word] += 1;
  if (word == 0) record[0] |= locked;
  __threadfence();
  if (lane == 0) atomicAnd(record, ~locked);
}

// One lane spins for its warp, while another warp of the block holds the lock and is at a warp function.
__global__ void lane_locks_for_its_warp(unsigned* lock, unsigned* total) {
  const bool leads = threadIdx.x % 32 == 0;
  while (leads && atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  const unsigned sum = __reduce_add_sync(~0u, 1);
  if (!leads) return;
  *total += sum;
  __threadfence();
  atomicExch(lock, 0);
}

// The holder must not wait at its fence for the lanes that are waiting for it.
__global__ void each_thread_locks(unsigned* lock, unsigned* counts) {
  const unsigned one = __shfl_xor_sync(~0u, 1u, 1);
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  counts[threadIdx.x % 2] += one;
  __threadfence();
  atomicExch(lock, 0);
}

// Half a warp takes the lock and must pass its fence, while the other half is still asking for the lock.
__global__ void half_a_warp_locks(unsigned* lock, unsigned* counts) {
  const unsigned lane = threadIdx.x % 16, half = 0xffffu << (threadIdx.x & 16);
  for (bool taken = true; taken;) taken = __shfl_sync(half, lane == 0 && atomicCAS(lock, 0, 1) != 0, 0, 16);
  __threadfence();
  counts[lane] += 1;
  __threadfence();
  __syncwarp(half);
  if (lane == 0) atomicExch(lock, 0);
}

int main() {
  const Array<unsigned> record(32), lock(1), total(1), counts(2), halves(16);
  warp_rewrites_its_lock<<<blocks, threads>>>(record.data());
  CHECK(record.read() == std::vector(32, warps), "a warp's update of the record was lost");
  lane_locks_for_its_warp<<<blocks, threads>>>(lock.data(), total.data());
  CHECK(total.read()[0] == blocks * threads, "a warp's sum was lost");
  each_thread_locks<<<blocks, threads>>>(lock.data(), counts.data());
  CHECK(counts.read() == std::vector(2, blocks * threads / 2), "a thread's count was lost");
  half_a_warp_locks<<<blocks, threads>>>(lock.data(), halves.data());
  CHECK(halves.read() == std::vector(16, 2 * warps), "half a warp's count was lost");
  return verdict();
}
