// Kernels that LLVM's loop vectoriser gets wrong unless it is guarded (vectoriser_guards.hpp).
#include "harness.hpp"
#include "targets/cpu/architecture.hpp"

namespace cp::test {
namespace {

constexpr const char* source = R"(
extern "C" __global__ void load_between_stores(int* pairs, const int* in, int* out) {
  const int t = threadIdx.x;
  pairs[2 * t] = t;
  out[t] = pairs[2 * t + in[t]];
  pairs[2 * t + 1] = 1;
}
extern "C" __global__ void store_between_stores(int* pairs, int* same) {
  const int t = threadIdx.x;
  pairs[2 * t] = 1;
  same[2 * t] = t;
  pairs[2 * t + 1] = 2;
}
extern "C" __global__ void store_between_loads(const int* pairs, int* same, int* out) {
  const int t = threadIdx.x;
  const int first = pairs[2 * t];
  same[2 * t + 1] = t;
  out[t] = first + pairs[2 * t + 1];
}
extern "C" __global__ void crossing(int (*pairs)[2]) {
  const int t = threadIdx.x;
  pairs[t][0] = 1;
  pairs[0][t * 2] = 2;
  pairs[t][1] = 3;
}
extern "C" __global__ void rotate(int* rows) {
  const unsigned start = blockIdx.x * 128;
  const int value = rows[start + ((threadIdx.x + 17) & 127)];
  __syncthreads();
  rows[start + threadIdx.x] = value;
}
extern "C" __global__ void repeat(const int* in, int* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[threadIdx.x % 4];
}
struct Arrays { int *a, *b; };
extern "C" __global__ void members(Arrays arrays, __attribute__((address_space(1))) int* c) {
  arrays.a[threadIdx.x] = 1;
  arrays.b[threadIdx.x] = 2;
  c[threadIdx.x] = 3;
}
)";

constexpr int threads = 128;

void check_access_order(const Program& program) {
  const std::vector<int> zeros(threads);
  std::vector<int> pairs(2 * zeros.size(), -1);
  std::vector<int> out(threads);
  program.run("load_between_stores", line_of(1, threads), pairs.data(), zeros.data(), out.data());
  CHECK(out == table(threads, [](int t) { return t; }));
  program.run("store_between_stores", line_of(1, threads), pairs.data(), pairs.data());
  CHECK(pairs == table(2 * threads, [](int i) { return i % 2 == 0 ? i / 2 : 2; }));
  pairs.assign(pairs.size(), 1000);
  program.run("store_between_loads", line_of(1, threads), pairs.data(), pairs.data(), out.data());
  CHECK(out == table(threads, [](int t) { return 1000 + t; }));
  program.run("crossing", line_of(1, threads), pairs.data());
  CHECK(pairs == table(2 * threads, [](int i) { return 2 + i % 2; }));
}

void check_narrow_indices(const Program& program) {
  auto rows = table(3 * threads, [](int i) { return i; });
  std::vector<int> out(rows.size());
  program.run("repeat", line_of(3, threads), rows.data(), out.data());
  CHECK(out == table(3 * threads, [](int i) { return i % 4; }));
  program.run("rotate", line_of(3, threads), rows.data());
  CHECK(rows == table(3 * threads, [](int i) { return i - i % threads + (i + 17) % threads; }));
}

}  // namespace

TEST_CASE("Vector code keeps the order of a thread's accesses, and indices that wrap") {
  for (const std::string architecture : {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"}) {
    if (!cpu::runs_here(architecture)) continue;
    INFO(architecture);
    const Program program(job_for({source}, {"-march=" + architecture}));
    check_access_order(program);
    check_narrow_indices(program);
  }
}

TEST_CASE("A guarded loop is still vectorised, and its operands still take policies") {
  const build::Artifact wide = build(job_for({source}, {"-march=x86-64-v3"}));
  CHECK_THAT(machine_code(wide, "members"), contains("%ymm"));
  const Program program(job_for({source}, {}, "members:arrays+8=stream"));
  CHECK_THAT(machine_code(program.artifact, "members"), contains("movnt"));
  std::vector<int> all(3 * static_cast<size_t>(threads));
  program.run("members", line_of(1, threads), std::array{all.data(), &all[threads]},
              &all[all.size() - threads]);
  CHECK(all == table(3 * threads, [](int i) { return 1 + i / threads; }));
}

TEST_CASE("Policies trace a pointer through a mask that becomes constant when units are linked") {
  const Program program(job_for({R"(
    __device__ int* aligned(int* p, unsigned long to) { return (int*)(((unsigned long)p + to - 1) & ~(to - 1)); }
    __device__ int* pick(int* const* two, int i) { return two[i & 1]; })",
                                 R"(
    __device__ int* aligned(int*, unsigned long);
    __device__ int* pick(int* const*, int);
    struct Two { int* p[2]; };
    extern "C" __global__ void masked(int* p) { aligned(p, 16)[threadIdx.x] = 2; }
    extern "C" __global__ void picked(Two two) { pick(two.p, 0)[threadIdx.x] = 1, pick(two.p, 1)[threadIdx.x] = 2; })"},
                                {}, "masked:0=stream\npicked:0+8=stream"));
  CHECK_THAT(machine_code(program.artifact, "masked"), contains("movnt"));
  CHECK_THAT(machine_code(program.artifact, "picked"), contains("movnt"));
}

}  // namespace cp::test
