// Multiplies each tile of `stream` with one of the first `hot_tiles` of `hot`, and sums its columns. Both are
// matrices of 256 columns that arrive through tensor maps, in tiles of 16 rows.
constexpr int kRows = 16;
constexpr int kColumns = 256;

struct alignas(64) TensorMap {
  char opaque[128];
};

__device__ __forceinline__ void fetch(void* tile, const TensorMap& map, int row, unsigned barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
      "[%4];"
      :
      : "r"(unsigned(__cvta_generic_to_shared(tile))), "l"(&map), "r"(0), "r"(row), "r"(barrier)
      : "memory");
}

extern "C" __global__ void tiles(const __grid_constant__ TensorMap stream,
                                 const __grid_constant__ TensorMap hot, unsigned* sums, unsigned hot_tiles) {
  __shared__ alignas(128) unsigned tile[2][kRows][kColumns];
  __shared__ unsigned long long arrival;
  const auto barrier = unsigned(__cvta_generic_to_shared(&arrival));
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" : : "r"(barrier) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                 :
                 : "r"(barrier), "n"(sizeof tile)
                 : "memory");
    fetch(tile[0], stream, blockIdx.x * kRows, barrier);
    fetch(tile[1], hot, blockIdx.x % hot_tiles * kRows, barrier);
  }
  __syncthreads();
  for (unsigned done = 0; !done;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done)
                 : "r"(barrier)
                 : "memory");
  }
  unsigned sum = 0;
  for (int row = 0; row < kRows; ++row) sum += tile[0][row][threadIdx.x] * tile[1][row][threadIdx.x];
  sums[blockIdx.x * kColumns + threadIdx.x] = sum;
}

// The same sums with plain loads.
extern "C" __global__ void reference(const unsigned* stream, const unsigned* hot, unsigned* sums,
                                     unsigned hot_tiles) {
  stream += size_t(blockIdx.x) * kRows * kColumns;
  hot += size_t(blockIdx.x % hot_tiles) * kRows * kColumns;
  unsigned sum = 0;
  for (int at = threadIdx.x; at < kRows * kColumns; at += kColumns) sum += stream[at] * hot[at];
  sums[blockIdx.x * kColumns + threadIdx.x] = sum;
}
