// y = x w^T on int8 rows of `k` bytes, with tiles that cp.async brings in STAGES - 1 steps ahead. The build
// defines TILE_M, TILE_N, TILE_K, STAGES and COPY, the bytes of one copy. A block is 16 by 16 threads.
constexpr int kPitch = TILE_K + 16;
constexpr int kStageBytes = (TILE_M + TILE_N) * kPitch;

template <int Rows>
__device__ __forceinline__ void fetch(char* tile, const char* rows, int k) {
#pragma unroll
  for (int at = 0; at < Rows * TILE_K; at += 256 * COPY) {
    const int byte = at + (threadIdx.y * 16 + threadIdx.x) * COPY;
    const auto to = unsigned(__cvta_generic_to_shared(tile + byte / TILE_K * kPitch + byte % TILE_K));
    const size_t from = __cvta_generic_to_global(rows + size_t(byte / TILE_K) * k + byte % TILE_K);
#if COPY == 16
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(to), "l"(from) : "memory");
#else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" : : "r"(to), "l"(from), "n"(COPY) : "memory");
#endif
  }
}

extern "C" __global__ void pipelined(const char* x, const char* w, int* y, int n, int k) {
  extern __shared__ __align__(16) char stages[];
  x += size_t(blockIdx.y) * TILE_M * k;
  w += size_t(blockIdx.x) * TILE_N * k;
  const int steps = k / TILE_K;
  int sums[TILE_M / 16][TILE_N / 16] = {};
  for (int step = 1 - STAGES; step < steps; ++step) {
    if (const int ahead = step + STAGES - 1; ahead < steps) {
      char* stage = stages + ahead % STAGES * kStageBytes;
      fetch<TILE_M>(stage, x + ahead * TILE_K, k);
      fetch<TILE_N>(stage + TILE_M * kPitch, w + ahead * TILE_K, k);
    }
    asm volatile("cp.async.commit_group; cp.async.wait_group %0;" : : "n"(STAGES - 1) : "memory");
    if (step < 0) continue;
    __syncthreads();
    const char* a = stages + step % STAGES * kStageBytes + threadIdx.y * kPitch;
    const char* b = stages + step % STAGES * kStageBytes + (TILE_M + threadIdx.x) * kPitch;
    for (int at = 0; at < TILE_K; at += 4) {
      for (int i = 0; i < TILE_M / 16; ++i) {
        for (int j = 0; j < TILE_N / 16; ++j) {
          sums[i][j] = __dp4a(*reinterpret_cast<const int*>(a + i * 16 * kPitch + at),
                              *reinterpret_cast<const int*>(b + j * 16 * kPitch + at), sums[i][j]);
        }
      }
    }
    __syncthreads();
  }
  y += size_t(blockIdx.y * TILE_M + threadIdx.y) * n + blockIdx.x * TILE_N + threadIdx.x;
  for (int i = 0; i < TILE_M / 16; ++i)
    for (int j = 0; j < TILE_N / 16; ++j) y[i * 16 * n + j * 16] = sums[i][j];
}

// The same product, one thread to an element.
extern "C" __global__ void reference(const int* x, const int* w, int* y, int n, int k) {
  const size_t row = blockIdx.y;
  const size_t column = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = 0;
  for (int at = 0; at < k / 4; ++at) sum = __dp4a(x[row * k / 4 + at], w[column * k / 4 + at], sum);
  y[row * n + column] = sum;
}
