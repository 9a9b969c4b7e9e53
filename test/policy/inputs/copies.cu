// Every kind of asynchronous copy. Each kernel gives out = a + b, for 1,024 ints a block of 256 threads.
#include <cuda.h>

constexpr int kTile = 1024;
constexpr int kBytes = kTile * sizeof(int);

__device__ unsigned shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// The stage makes the shared address the sum of a uniform value and one of the thread's.
template <int Bytes>
__global__ void staged(const int* a, const int* b, int* out, int stages) {
  __shared__ alignas(16) int tiles[4][2][kTile];
  const int base = blockIdx.x * kTile;
  for (int stage = 0; stage < stages; ++stage) {
    auto& tile = tiles[stage % 4];
    for (int i = threadIdx.x * Bytes / 4; i < kTile; i += 256 * Bytes / 4) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared(tile[0] + i)), "l"(a + base + i),
                   "n"(Bytes));
      asm volatile(
          "cp.async.ca.shared.global [%0], [%1], %2, %2;" ::"l"(__cvta_generic_to_shared(tile[1] + i)),
          "l"(b + base + i), "n"(Bytes));
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    for (int i = threadIdx.x; i < kTile; i += 256) out[base + i] = tile[0][i] + tile[1][i];
  }
}
template __global__ void staged<4>(const int*, const int*, int*, int);
template __global__ void staged<8>(const int*, const int*, int*, int);
template __global__ void staged<16>(const int*, const int*, int*, int);

// Here the whole shared address is uniform.
extern "C" __global__ void uniform(const int* a, const int* b, int* out, int) {
  __shared__ alignas(16) int tile[kTile];
  const int base = blockIdx.x * kTile;
  if (threadIdx.x == 0) {
    for (int i = 0; i < kTile; i += 4)
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared(tile + i)), "l"(a + base + i));
    asm volatile("cp.async.wait_all;" ::: "memory");
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kTile; i += 256) out[base + i] = tile[i] + b[base + i];
}

struct Stage {
  alignas(128) int tiles[2][kTile];
  unsigned long long barrier;

  __device__ void expect() {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared(&barrier)),
        "n"(2 * kBytes)
        : "memory");
  }
  __device__ void wait() {
    asm volatile(
        "{ .reg .pred p; WAIT: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra WAIT; }" ::"r"(
            shared(&barrier))
        : "memory");
  }
};

__device__ void drain() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

extern "C" __global__ void bulk(const int* a, const int* b, int* out, int) {
  __shared__ Stage stage;
  if (threadIdx.x != 0) return;
  const int base = blockIdx.x * kTile;
  stage.expect();
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(a + base), "n"(kBytes));
  const int* sources[] = {a, b};
  for (int i = 0; i < 2; ++i)
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            shared(stage.tiles[i])),
        "l"(sources[i] + base), "n"(kBytes), "r"(shared(&stage.barrier)));
  stage.wait();
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(out + base),
               "r"(shared(stage.tiles[0])), "n"(kBytes));
  drain();
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], %2;" ::"l"(out + base),
               "r"(shared(stage.tiles[1])), "n"(kBytes));
  drain();
}

// The maps describe rows of 256 ints, in boxes of 4 rows. One comes by value and two by pointer.
extern "C" __global__ void tensor(const __grid_constant__ CUtensorMap a, const CUtensorMap* b,
                                  const CUtensorMap* out) {
  __shared__ Stage stage;
  if (threadIdx.x != 0) return;
  const int row = blockIdx.x * 4;
  stage.expect();
  asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {0, %1}];" ::"l"(&a), "r"(row));
  const CUtensorMap* sources[] = {&a, b};
  for (int i = 0; i < 2; ++i)
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, %2}], "
        "[%3];" ::"r"(shared(stage.tiles[i])),
        "l"(sources[i]), "r"(row), "r"(shared(&stage.barrier)));
  stage.wait();
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, %1}], [%2];" ::"l"(out),
               "r"(row), "r"(shared(stage.tiles[0])));
  drain();
  asm volatile(
      "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {0, %1}], [%2];" ::"l"(out),
      "r"(row), "r"(shared(stage.tiles[1])));
  drain();
}
