// Kernels that libcp vectorises itself (lockstep/), and rows that go on through several blocks.
#include "harness.hpp"
#include "targets/cpu/architecture.hpp"

namespace cp::test {
namespace {

constexpr const char* source = R"(
#define ITEM (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
extern "C" __global__ void sums(const double* in, double* out) {
  double v = in[ITEM];
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  out[ITEM] = v;
}
// The index wraps around within a warp, and the lanes before the wrap are not active.
extern "C" __global__ void shifted(const int* in, int* out, unsigned by) {
  const unsigned at = threadIdx.x - by;
  int v = 0;
  if (at < 100) v = in[at] + in[3 * at + 1] + in[at / 32];
  out[threadIdx.x] = v + __popc(__ballot_sync(~0u, v != 0));
}
extern "C" __global__ void steps(int* out, int start) {
  unsigned n = start + ITEM;
  int count = 0;
  for (; n != 1; ++count) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  out[ITEM] = count;
}
extern "C" __global__ void places(int* out, int width) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width) out[y * width + x] += x + 1000 * y;
}
extern "C" __global__ void columns(int* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x;
}
extern "C" __global__ void counts(int* out) {
  __shared__ int bins[4];
  if (threadIdx.x < 4) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 2], 1);
  atomicMin(&bins[2], -(int)threadIdx.x);
  atomicCAS(&bins[3], 0, 7);
  __syncthreads();
  if (threadIdx.x < 4) out[threadIdx.x] = bins[threadIdx.x];
})";

int collatz_steps(unsigned n) { return n == 1 ? 0 : 1 + collatz_steps(n % 2 == 0 ? n / 2 : 3 * n + 1); }

void check_warps(const Program& program) {
  const auto reals = table(96, [](int i) { return 0.5 * i; });
  for (const std::array<uint32_t, 3> block : {std::array{96U, 1U, 1U}, {32U, 3U, 1U}, {12U, 4U, 2U}}) {
    std::vector<double> sums(96);
    program.run("sums", {.block = block}, reals.data(), sums.data());
    CHECK(sums == table(96, [](int i) { return 248.0 + 16 * (i & -32); }));
  }
  const auto in = table(301, [](int i) { return i + 1; });
  std::vector<int> out(64);
  program.run("shifted", line_of(1, 64), in.data(), out.data(), 5U);
  CHECK(out ==
        table(64, [](int t) { return (t < 5 ? 0 : 4 * (t - 5) + (t - 5) / 32 + 4) + (t < 32 ? 27 : 32); }));
}

void check_rows(const Program& program) {
  for (const std::array<uint32_t, 3> block : {std::array{70U, 1U, 1U}, {7U, 5U, 2U}, {2U, 35U, 1U}}) {
    std::vector<int> out(71);
    program.run("steps", {.block = block}, out.data(), 20);
    CHECK(out == table(71, [](int i) { return i < 70 ? collatz_steps(20 + i) : 0; }));
  }
  constexpr int width = 70 * 12 - 5;
  std::vector<int> out(size_t{6} * width);
  program.run("places", {{70, 2, 1}, {12, 3, 1}}, out.data(), width);
  CHECK(out == table(6 * width, [](int i) { return i % width + i / width * 1000; }));
  out.assign(100, -1);
  program.run("columns", line_of(5, 20), out.data());
  CHECK(out == table(100, [](int i) { return i % 20; }));
}

}  // namespace

TEST_CASE("Threads in lockstep give each thread's own results, in blocks of any shape") {
  for (const std::string architecture : {"x86-64", "x86-64-v3", "x86-64-v4"}) {
    if (!cpu::runs_here(architecture)) continue;
    INFO(architecture);
    const Program program(job_for({source}, {"-march=" + architecture}));
    check_warps(program);
    check_rows(program);
    std::vector<int> bins(4);
    program.run("counts", line_of(1, 41), bins.data());
    CHECK(bins == std::vector{21, 20, -40, 7});
    CHECK_THAT(machine_code(program.artifact, "counts"), !contains("lock "));
    if (architecture == "x86-64") continue;
    CHECK_THAT(machine_code(program.artifact, "sums"), !contains("call"));
    CHECK_THAT(machine_code(program.artifact, "steps"),
               contains(architecture.ends_with('4') ? "%zmm" : "%ymm"));
  }
}

TEST_CASE("A long kernel with a warp function is not compiled in lockstep, which would take minutes") {
  const Program program(job_for({R"(
    extern "C" __global__ void chase(const unsigned* next, unsigned* out) {
      unsigned at = threadIdx.x;
    #pragma unroll
      for (int i = 0; i < 700; ++i) at = next[at];
      out[threadIdx.x] = __shfl_xor_sync(~0u, at, 1);
    })"}));
  CHECK_THAT(machine_code(program.artifact, "chase"), !contains("tzcnt"));  // It starts each loop over lanes.
  const auto next = table(32, [](int i) { return (i + 1) % 32; });
  std::vector<int> out(32);
  program.run("chase", line_of(1, 32), next.data(), out.data());
  CHECK(out == table(32, [](int i) { return ((i ^ 1) + 700) % 32; }));
}

}  // namespace cp::test
