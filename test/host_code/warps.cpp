// What pauses cost, and where they are impossible. test/warps checks their results.
#include "harness.hpp"
#include "support/text.hpp"
#include "targets/cpu/abi.hpp"

namespace cp::test {
namespace {

constexpr const char* shuffles = R"(
extern "C" __global__ void sums(const float* in, float* out, int n) {
  float a[N];
#pragma unroll
  for (int i = 0; i < N; ++i) a[i] = in[i * n + threadIdx.x];
#pragma unroll
  for (int i = 0; i < N; ++i)
    for (int d = 16; d > 0; d /= 2) a[i] += __shfl_down_sync(~0u, a[i], d);
  if (threadIdx.x % 32 == 0)
#pragma unroll
    for (int i = 0; i < N; ++i) out[i] = a[i];
})";

// How often the machine code of a source has some text.
size_t count_in_code(const std::string& source, const std::string& option, std::string_view wanted) {
  const std::string text = cpu::toolchain().disassemble(build(job_for({source}, {option})));
  return std::ranges::count_if(
      split(text, '\n'), [&](std::string_view line) { return line.find(wanted) != std::string_view::npos; });
}

// The lines of the longest function in a disassembly.
size_t longest_function(const build::Artifact& artifact) {
  size_t longest = 0;
  size_t lines = 0;
  const std::string text = cpu::toolchain().disassemble(artifact);
  for (const std::string_view line : split(text, '\n')) {
    lines = line.empty() ? 0 : lines + 1;
    longest = std::max(longest, lines);
  }
  return longest;
}

}  // namespace

// Build time grows with all the code, and steeply with the length of one function. With pauses there is much
// code, so it must be in short functions. In lockstep there is one function, so a shuffle must add little.
TEST_CASE("many shuffles make many short functions or little code in lockstep, and take a policy") {
  constexpr size_t shuffle_count = 12 * 5;
  constexpr size_t most_lines_in_lockstep = 75 * shuffle_count;  // AVX2 takes 65 each, and pauses 140.
  const std::string architecture = GENERATE("x86-64", "native");
  const size_t most_lines = architecture == "x86-64" ? 3000 : most_lines_in_lockstep;
  CAPTURE(architecture);
  const Program program(job_for({shuffles}, {"-DN=12", "-march=" + architecture}, "sums:in=stream"));
  CHECK(longest_function(program.artifact) < most_lines);
  const auto in = table(12 * 32, [](int i) { return static_cast<float>((i >> 5) + i % 2); });
  std::vector<float> out(12);
  program.run("sums", line_of(1, 32), in.data(), out.data(), 32);
  CHECK(out == table(12, [](int i) { return static_cast<float>(32 * i + 16); }));
  CHECK_THAT(cpu::toolchain().disassemble(program.artifact), contains("prefetchnta"));
}

TEST_CASE("the code after a pause in a branch is not copied for each such pause") {
  const char* source = R"(
    extern "C" __global__ void k(int* p) {
      int value = 0;
      #pragma unroll
      for (int i = 0; i < N; ++i) {
        if (p[i]) value = __shfl_xor_sync(~0u, value, 1);
        atomicAdd(p + N, value);
      }
    })";
  const size_t copies = count_in_code(source, "-DN=24", "lock ");
  CHECK(copies >= 24);
  CHECK(copies <= 4 * 24);
}

TEST_CASE("atomics that wait for nothing are not copied") {
  const char* retries = R"(
    extern "C" __global__ void k(unsigned* p) {
      #pragma unroll
      for (int i = 0; i < N; ++i) atomicInc(p + i, 100);
    })";
  CHECK(count_in_code(retries, "-DN=8", "lock cmpxchg") <= 2 * 8);  // LLVM may peel a round off each loop.
  const char* calls = R"(
    template <int depth>
    __device__ __attribute__((noinline)) int add(int* p, int value) {
      if constexpr (depth == 0) return atomicAdd(p, value);
      else return add<depth - 1>(p, value * 3) + add<depth - 1>(p, value + depth);
    }
    extern "C" __global__ void k(int* p) { p[1] = add<N>(p, p[2]); })";
  CHECK(count_in_code(calls, "-DN=5", "lock xadd") == 1);
}

// Programs signal the next block and then reset their own flag. They lose the answer if the reset is late.
TEST_CASE("the scheduler does not run between two stores of flags") {
  const char* source = R"(
    extern "C" __global__ void k(volatile int* flags) {
      if (threadIdx.x != 5) return;
      flags[blockIdx.x + 1] = 1;
      flags[SECOND] = 0;
    })";
  CHECK(count_in_code(source, "-DSECOND=blockIdx.x", cpu::schedule_symbol) == 0);
  CHECK(count_in_code(source, "-DSECOND=threadIdx.y", cpu::schedule_symbol) > 0);
}

TEST_CASE("a wait is found across functions that are not inlined") {
  const Program program(job_for({R"(
    __device__ __attribute__((noinline)) int peek(int* flag) { return atomicAdd(flag, 0); }
    __device__ __attribute__((noinline)) void wait(int* flag) { while (peek(flag) == 0) continue; }
    extern "C" __global__ void k(int* p) {
      if (threadIdx.x == 0) wait(p);
      atomicAdd(p + 1, 1);
      if (threadIdx.x == 32) atomicExch(p, 1);
    })"}));
  std::array values{0, 0};
  program.run("k", line_of(1, 33), values.data());
  CHECK(values == std::array{1, 33});
}

TEST_CASE("a vote whose mask names only the lanes below counts those") {
  const Program program(job_for({R"(
    extern "C" __global__ void k(int* out) {
      const unsigned t = threadIdx.x, below = (1u << t % 32) - 1;
      out[t] = __popc(__ballot_sync(below, t % 2));
      if (t >= 32) out[t] += __popc(__ballot_sync(below, 1));
    })"}));
  std::vector<int> out(64);
  program.run("k", line_of(1, 64), out.data());
  CHECK(out == table(64, [](int t) { return t % 32 / 2 + (t < 32 ? 0 : t - 32); }));
}

TEST_CASE("a policy follows a pointer through a shuffle") {
  const build::Artifact artifact = build(job_for({R"(
    extern "C" __global__ void k(const int* in, int* out) {
      out[threadIdx.x] = *(const int*)__shfl_xor_sync(~0u, (unsigned long)(in + threadIdx.x), 1);
    })"},
                                                 {}, "k:in=stream"));
  CHECK_THAT(machine_code(artifact, "k"), contains("prefetchnta"));
}

TEST_CASE("a full mask inside a branch lets the lanes that are there go on") {
  const Program program(job_for({R"(
    extern "C" __global__ void k(int* out) {
      if (threadIdx.x < 8) out[threadIdx.x] = __shfl_xor_sync(~0u, threadIdx.x, 1);
      __syncthreads();
      out[threadIdx.x] += 10;
    })"}));
  std::vector<int> out(40);
  program.run("k", line_of(1, 40), out.data());
  CHECK(out == table(40, [](int t) { return t < 8 ? (t ^ 1) + 10 : 10; }));
}

TEST_CASE("a function that stays out of line is refused if its threads must take turns") {
  const auto job = [](const std::string& statement) {
    return job_for({"__device__ int deep(int* p, int n) {" + statement +
                    "; return n < 2 ? n : deep(p, n - 1) + deep(p, n - 2); }"
                    "extern \"C\" __global__ void k(int* p) { p[1] = deep(p, p[1]); }"});
  };
  check_fails([&] { build(job("while (atomicCAS(p, 0, 1)) continue")); }, CP_RESULT_ERROR_UNSUPPORTED,
              {"deep", "waits in a loop", "recursion"});
  check_fails([&] { build(job("volatile int* v = p; v[threadIdx.x] += v[threadIdx.x + 1]")); },
              CP_RESULT_ERROR_UNSUPPORTED, {"deep", "volatile"});

  // A loop that only retries its compare-and-swap waits for no one.
  std::array values{0, 5};
  Program(job("atomicInc((unsigned*)p, 100)")).run("k", line_of(1, 1), values.data());
  CHECK(values == std::array{15, 5});
  Program(job("*(volatile int*)p += 1")).run("k", line_of(1, 1), values.data());
  CHECK(values == std::array{30, 5});
}

}  // namespace cp::test
