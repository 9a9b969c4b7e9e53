#include <numeric>

#include "harness.hpp"

namespace cp::test {
namespace {

constexpr const char* source = R"(
#include <cp/kernel.h>

CP_KERNEL void reduce(const int* in, int* out) {
  CP_DYNAMIC_SHARED(int, partial);
  uint32_t t = cp_thread_id(0);
  partial[t] = in[cp_global_id(0)];
  for (uint32_t step = cp_block_size(0) / 2; step > 0; step /= 2) {
    cp_barrier();
    if (t < step) partial[t] += partial[t + step];
  }
  if (t == 0) cp_atomic_add(out, partial[0]);
}

CP_KERNEL void matmul(const float* a, const float* b, float* c, int n) {
  __shared__ float left[8][8], right[8][8];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 8 + y, column = blockIdx.x * 8 + x;
  float sum = 0;
  for (int tile = 0; tile < n; tile += 8) {
    left[y][x] = a[row * n + tile + x];
    right[y][x] = b[(tile + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 8; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__device__ __attribute__((noinline)) int from_next(int value, int count) {
  __shared__ int exchange[1024];
  exchange[threadIdx.x] = value;
  __syncthreads();
  value = exchange[(threadIdx.x + 1) % count];
  __syncthreads();
  return value;
}

// Threads past `count` leave before the barriers, whose number comes from memory.
CP_KERNEL void rotate(int* data, const int* rounds, int count) {
  if (threadIdx.x >= count) return;
  int value = data[threadIdx.x];
  for (int i = 0; i < *rounds; ++i) value = from_next(value, count);
  data[threadIdx.x] = value;
}

struct Bias { int add[4]; };

// A local array, a written parameter, a flag and two values that swap all cross barriers.
CP_KERNEL void carry(int* data, Bias bias, int rounds) {
  int t = threadIdx.x, history[7], first = data[t], second = 1000;
  bool odd = first % 2;
  for (int i = 0; i < 7; ++i) history[i] = first + i;
  bias.add[t % 4] += first;
  for (int i = 0; i < rounds; ++i) {
    history[(t + i) % 7] += 100;
    __syncthreads();
    int kept = first;
    first = second;
    second = kept;
    data[t] = -1;
  }
  data[t] = history[t % 7] + bias.add[t % 4] + (odd ? first : -second);
}

CP_KERNEL void vote(int* out) {
  int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  out[t] = __syncthreads_count(t % 3 == 0) * 100 + __syncthreads_or(t == 5) * 10 + __syncthreads_and(t != 5);
}

__device__ int walk(int depth) {
  __shared__ int seen[64];
  if (depth == 0) return seen[threadIdx.x] + blockIdx.x;
  seen[threadIdx.x] = threadIdx.x * depth;
  return walk(depth - 1) + walk(depth - 1);
}
CP_KERNEL void recurse(int* out, int depth) { out[cp_global_id(0)] = walk(depth); }

CP_KERNEL void strided(const int* in, int* out, int n) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  int sum = 0;
  for (int i = cp_global_id(0); i < n; i += cp_global_size(0)) sum += in[i];
  atomicAdd(&total, sum);
  __syncthreads();
  if (threadIdx.x == blockDim.x - 1) atomicAdd(out, total);
}

CP_KERNEL void columns(const int* in, int* out, int n, int rounds) {
  __shared__ int sums[64];
  int x = threadIdx.x, sum = 0, k = 0;
  for (int round = 0; round < rounds; ++round) {
    __syncthreads();
    if (x % 4 != 1) {
      for (k = round; k < n && in[k * n + x] != 5; ++k) sum += in[k * n + x];
    }
    for (const int* p = in + x; p < in + n * n; p += blockDim.x) sum ^= *p;
    sums[x] = sum;
    __syncthreads();
    sum = sums[(x + 1) % blockDim.x] + k;
  }
  out[x] = sum;
}

__device__ int warp_sum(int value) {
  for (int offset = warpSize / 2; offset > 0; offset /= 2) value += __shfl_down_sync(~0u, value, offset);
  return value;
}

// The second sum is taken by one warp, while the others wait at a barrier.
CP_KERNEL void warps(int* out) {
  __shared__ int partial[32], total;
  int t = threadIdx.x, sum = warp_sum(t);
  if (t % 32 == 0) partial[t / 32] = sum;
  __syncthreads();
  if (t < 32) {
    sum = warp_sum(t < blockDim.x / 32 ? partial[t] : 0);
    if (t == 0) total = sum;
  }
  __syncthreads();
  out[t] = total * 10000 + __popc(__ballot_sync(~0u, t % 4 == 0 && t < 40)) * 1000 + int(__shfl_xor_sync(~0u, double(t), 3));
}

CP_KERNEL void ragged(const int* in, int* out, int n) {
  int t = cp_global_id(0), sum = 0, i = t;
  if (t % 5 != 0) {
    for (int round = 0; round < t % 3; ++round) {
      for (i = t + round; i < n && in[i] % 11 != 0; i += n / 9) sum += in[i] * (round + 1);
    }
  }
  out[t] = sum * 1000 + i;
}
)";

void check_reductions(const Program& program) {
  for (const int threads : {1, 2, 64, 1024}) {
    const auto in = table(5 * threads, [](int i) { return i * 7 % 13; });
    int sum = 0;
    program.run("reduce", line_of(5, threads, 4 * threads), in.data(), &sum);
    CHECK(sum == std::accumulate(in.begin(), in.end(), 0));
    sum = 0;
    program.run("strided", line_of(3, 37), in.data(), &sum, 5 * threads);
    CHECK(sum == std::accumulate(in.begin(), in.end(), 0));
  }
}

void check_matmul(const Program& program) {
  constexpr int n = 24;
  const auto a = table(n * n, [](int i) { return float(i % 7); });
  const auto b = table(n * n, [](int i) { return float(i % 5 - 2); });
  std::vector<float> c(a.size());
  program.run("matmul", {{3, 3, 1}, {8, 8, 1}}, a.data(), b.data(), c.data(), n);
  const auto expected = table(n * n, [&](int i) {
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[i / n * n + k] * b[k * n + i % n];
    return sum;
  });
  CHECK(c == expected);
  CHECK(program.code->entry("matmul").static_shared_bytes() == 512);
}

void check_ragged_loops(const Program& program) {
  constexpr int n = 200;
  const auto in = table(n, [](int i) { return i * 7 % 23; });
  std::vector<int> out(100);
  program.run("ragged", line_of(2, 50), in.data(), out.data(), n);
  const auto expected = table(100, [&](int t) {
    int sum = 0;
    int i = t;
    for (int round = 0; t % 5 != 0 && round < t % 3; ++round) {
      for (i = t + round; i < n && in[i] % 11 != 0; i += n / 9) sum += in[i] * (round + 1);
    }
    return sum * 1000 + i;
  });
  CHECK(out == expected);
}

void check_strided_loops(const Program& program) {
  constexpr int n = 20;
  const auto in = table(n * n, [](int i) { return i * 7 % 31; });
  std::vector<int> sums(n);
  std::vector<int> stops(n);
  for (int round = 0; round < 3; ++round) {
    const auto own = table(n, [&](int x) {
      int sum = sums[x];
      if (int& k = stops[x]; x % 4 != 1) {
        for (k = round; k < n && in[k * n + x] != 5; ++k) sum += in[k * n + x];
      }
      for (int i = x; i < n * n; i += n) sum ^= in[i];
      return sum;
    });
    sums = table(n, [&](int x) { return own[(x + 1) % n] + stops[x]; });
  }
  std::vector<int> out(n);
  program.run("columns", line_of(1, n), in.data(), out.data(), n, 3);
  CHECK(out == sums);
}

void check_warps(const Program& program) {
  std::vector<int> out(96);
  program.run("warps", line_of(1, 96), out.data());
  CHECK(out == table(96, [](int t) {
          return 95 * 48 * 10000 + (t < 32 ? 8000 : t < 64 ? 2000 : 0) + (t ^ 3);
        }));
}

}  // namespace

TEST_CASE("threads keep their own values across barriers") {
  const std::string option = GENERATE("-O3", "-O0", "-march=x86-64");
  INFO(option);
  const Program program(job_for({source}, {option}));
  check_reductions(program);
  check_matmul(program);
  check_ragged_loops(program);
  check_strided_loops(program);
  check_warps(program);

  auto data = table(100, [](int i) { return i; });
  const int rounds = 3;
  program.run("rotate", line_of(1, 100), data.data(), &rounds, 70);
  CHECK(data == table(100, [](int i) { return i < 70 ? (i + 3) % 70 : i; }));

  data = table(50, [](int i) { return i; });
  program.run("carry", line_of(1, 50), data.data(), std::array{1, 2, 3, 4}, 3);
  CHECK(data ==
        table(50, [](int t) { return (t + t % 7 + 100) + (t % 4 + 1 + t) + (t % 2 == 1 ? 1000 : -t); }));

  data.resize(30);
  program.run("vote", {{1, 1, 1}, {5, 3, 2}}, data.data());
  CHECK(data == std::vector(30, 1010));

  program.run("recurse", line_of(3, 10), data.data(), 3);
  CHECK(data == table(30, [](int i) { return 8 * (i % 10 + i / 10); }));
}

TEST_CASE("the threads between two barriers are a vector loop") {
  const build::Artifact artifact = build(job_for({source}, {"-march=x86-64-v3"}));
  const std::string matmul = machine_code(artifact, "matmul");
  CHECK_THAT(matmul, contains("ps "));
  CHECK_THAT(matmul, contains("%ymm"));
  CHECK_THAT(matmul, !contains("gather"));
  CHECK_THAT(machine_code(artifact, "strided"), contains("vpmaskmov") && !contains("gather"));
}

TEST_CASE("more values than the stack holds cross a barrier") {
  const Program program(job_for({R"(
    extern "C" __global__ void many(long* data) {
      long values[150];
      #pragma unroll
      for (int i = 0; i < 150; ++i) values[i] = data[i * blockDim.x + threadIdx.x];
      __syncthreads();
      #pragma unroll
      for (int i = 0; i < 150; ++i) data[i * blockDim.x + blockDim.x - 1 - threadIdx.x] = values[i];
    })"},
                                {"-fno-vectorize", "-fno-slp-vectorize"}));
  auto data = table(150 * 200, [](int i) { return long{i}; });
  program.run("many", line_of(1, 200), data.data());
  CHECK(data == table(150 * 200, [](int i) { return long{i / 200 * 200 + 199 - i % 200}; }));
}

TEST_CASE("a barrier under recursion is refused by name") {
  check_fails(
      [] {
        build(job_for({R"(
    __device__ int deep(int n) { __syncthreads(); return n < 2 ? n : deep(n - 1) + deep(n - 2); }
    __global__ void k(int* p) { *p = deep(*p); })"}));
      },
      CP_RESULT_ERROR_UNSUPPORTED, {"deep", "recursion"});
}

}  // namespace cp::test
