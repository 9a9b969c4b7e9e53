#include <unistd.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "harness.hpp"
#include "support/files.hpp"

namespace cp::test {
namespace {

const Program& program() {
  static const Program built(job_for({R"(
#include <cuda_runtime.h>
#include <cp/kernel.h>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <limits>

CP_KERNEL void where(uint64_t* out) {
  out[cp_global_id(0) + cp_global_size(0) * (cp_global_id(1) + cp_global_size(1) * cp_global_id(2))] =
      cp_block_id(2) * 100000 + cp_block_id(1) * 10000 + cp_block_id(0) * 1000 + cp_thread_id(2) * 100 +
      cp_thread_id(1) * 10 + cp_thread_id(0);
}

struct Totals { int32_t least; uint32_t most; int64_t sum; uint64_t swapped; float real; uint32_t ring; };
CP_KERNEL void count(Totals* totals) {
  int i = cp_global_id(0);
  cp_atomic_min(&totals->least, 5 - i);
  cp_atomic_max(&totals->most, 0x80000000u + i);
  cp_atomic_add(&totals->sum, int64_t(i) << 32);
  cp_atomic_add(&totals->real, 0.5f);
  atomicInc(&totals->ring, 6);
  for (uint64_t seen = 0, old; (old = cp_atomic_compare_exchange(&totals->swapped, seen, seen + 2)) != seen;) seen = old;
}

namespace shapes {
struct alignas(16) Box { char tag; double scale; float* out; };
template <class T, int N>
__global__ void __launch_bounds__(64) fill(bool twice, Box box, short, float4 v, T extra) {
  box.out[threadIdx.x] = (twice ? 2 : 1) * box.scale * (box.tag + v.x + v.w + extra + N);
}
template __global__ void fill<char, 3>(bool, Box, short, float4, char);
}

CP_KERNEL void math(float* out, float x) {
  out[0] = sqrtf(x), out[1] = std::exp(x), out[2] = tanhf(x), out[3] = pow(x, 3), out[4] = rsqrtf(x);
  out[5] = min(x, 1.0f) + max(2, __popc(7)) + __clz(0) + make_int2(1, 2).y;
}

struct Base { __device__ virtual int get() = 0; };
struct Own : Base { __device__ int get() override { return threadIdx.x; } };
struct Fixed : Base { __device__ int get() override { return 7; } };
__device__ int in_block(int x) { return x + blockIdx.x * 100; }
__device__ __noinline__ int doubled(int x) { return x * 2; }
__device__ int (*choices[2])(int) = {in_block, doubled};
namespace {
__global__ void indirect(int* out) {
  Own own;
  Fixed fixed;
  Base* chosen = blockIdx.x == 1 ? (Base*)&own : &fixed;
  out[cp_global_id(0)] = choices[threadIdx.x % 2](chosen->get());
}
}

CP_KERNEL void say(int n) {
  printf("%d%% %5.2f %s %lld %c|%*d\n", n, 1.5f, "text", 1LL << 40, 'x', 3, 7);
  printf("%.*f|%s|%hd|%5%|%y|%d\n", -1, 1.5, (const char*)nullptr, 70000, 3);
}

CP_KERNEL void check(int limit) {
  if (limit < 0) __trap();
  assert(blockIdx.x < limit);
}
)"}));
  return built;
}

// Sets a variable for one scope.
struct Setting {
  Setting(const char* name, const char* value) : name(name), before(environment(name)) {
    setenv(name, value, 1);
  }
  ~Setting() { setenv(name, before.c_str(), 1); }
  const char* name;
  std::string before;
};

}  // namespace

TEST_CASE("every thread of a three-dimensional grid knows its place") {
  std::vector<uint64_t> out(size_t{15} * 6 * 6);
  program().run("where", {{3, 2, 3}, {5, 3, 2}}, out.data());
  CHECK(out == table(15 * 6 * 6, [](int i) -> uint64_t {
          const int x = i % 15, y = i / 15 % 6, z = i / 90;
          return z / 2 * 100000 + y / 3 * 10000 + x / 5 * 1000 + z % 2 * 100 + y % 3 * 10 + x % 5;
        }));
}

TEST_CASE("atomics hold between processor threads") {
  struct {
    int32_t least;
    uint32_t most;
    int64_t sum;
    uint64_t swapped;
    float real;
    uint32_t ring;
  } totals{};
  program().run("count", line_of(200, 100), &totals);
  CHECK(totals.least == 5 - 19999);
  CHECK(totals.most == 0x80000000U + 19999);
  CHECK(totals.sum == int64_t{19999} * 10000 << 32);
  CHECK(totals.swapped == 40000);
  CHECK(totals.real == 10000);
  CHECK(totals.ring == 20000 % 7);
}

TEST_CASE("parameters have the source's names and layout") {
  std::string layout;
  for (const auto& [name, offset, size, pointer] : program().kernel("shapes::fill<char, 3>").parameters) {
    layout += name + '@' + std::to_string(offset) + '+' + std::to_string(size) + ' ';
  }
  CHECK(layout == "twice@0+1 box@16+32 @48+2 v@64+16 extra@80+1 ");
  std::vector<float> out(2);
  const struct alignas(16) {
    char tag;
    double scale;
    float* out;
  } box{1, 0.25, out.data()};
  program().run("shapes::fill<char, 3>", line_of(1, 2), true, box, short{}, std::array{10.F, 0.F, 0.F, 20.F},
                char{-4});
  CHECK(out == std::vector(2, 15.F));
}

TEST_CASE("functions reached through pointers know their thread") {
  std::vector<int> out(6);
  program().run("(anonymous namespace)::indirect", line_of(2, 3), out.data());
  CHECK(out == std::vector{7, 14, 7, 100, 2, 102});
}

TEST_CASE("the standard library's constants are not listed as variables") {
  REQUIRE(program().artifact.variables.size() == 1);
  CHECK(program().artifact.variables[0].symbol == "choices");
}

TEST_CASE("mathematical functions match the C library") {
  std::vector<float> out(6);
  program().run("math", {}, out.data(), 4.F);
  CHECK_THAT(out[1], Catch::WithinULP(std::exp(4.F), 1));
  CHECK(out == std::vector{2.F, out[1], std::tanh(4.F), 64.F, 0.5F, 38.F});
}

#ifdef __x86_64__
TEST_CASE("kernels do not inherit the application's floating-point mode, and leave it as it was") {
  const Program built(job_for({R"(
__global__ void k(float* all, float tiny, float one) {
  float* out = all + 5 * blockIdx.x;
  out[0] = tiny * one, out[1] = one + 0x1p-30f, out[2] = one / (one - 1), out[3] = logf(one - 1), out[4] = rintf(one / 2);
  if (one > 1) __trap();
})"}));
  const bool whole = GENERATE(false, true);  // Whether the x87 unit's mode changes too.
  std::fenv_t original;
  std::fegetenv(&original);
  std::feclearexcept(FE_ALL_EXCEPT);
  if (whole) {
    std::fesetround(FE_UPWARD);
    feenableexcept(FE_DIVBYZERO | FE_INVALID);
  }
  const unsigned mode =
      (_MM_MASK_MASK & ~_MM_MASK_DIV_ZERO) | _MM_ROUND_UP | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
  _mm_setcsr(mode);
  std::vector<float> out(10);
  // One block runs on this thread, and one on a thread that inherits its mode.
  built.run("k", line_of(2, 1), out.data(), 0x1p-140F, 1.F);
  const unsigned after_success = _mm_getcsr();
  std::vector<float> unused(5);
  check_fails([&] { built.run("k", {}, unused.data(), 0.F, 2.F); }, CP_RESULT_ERROR_DEVICE_FAULT,
              {"trapped"});
  const unsigned after_fault = _mm_getcsr();
  const int rounding = std::fegetround();
  std::fesetenv(&original);
  CHECK(out == table(10, [](int i) { return std::array{0x1p-140F, 1.F, INFINITY, -INFINITY, 0.F}[i % 5]; }));
  CHECK(after_success == mode);
  CHECK(after_fault == mode);
  CHECK(rounding == (whole ? FE_UPWARD : FE_TONEAREST));
}
#endif

TEST_CASE("printf writes to standard output") {
  const Program& built = program();
  const TemporaryFolder folder;
  std::fflush(stdout);
  const FileDescriptor original(dup(STDOUT_FILENO));
  REQUIRE(std::freopen((folder / "out").c_str(), "w", stdout) != nullptr);
  built.run("say", {}, 42);
  dup2(original.get(), STDOUT_FILENO);
  CHECK(read_file(folder / "out") == "42%  1.50 text 1099511627776 x|  7\n1.500000|(null)|4464|%|%y|3\n");
}

TEST_CASE("an assertion or trap is a fault, and the code runs again afterwards") {
  check_fails([] { program().run("check", line_of(8, 4), 6); }, CP_RESULT_ERROR_DEVICE_FAULT,
              {"check", "block (6, 0, 0)", "unit0.cu:", "blockIdx.x < limit"});
  check_fails([] { program().run("check", {}, -1); }, CP_RESULT_ERROR_DEVICE_FAULT, {"trapped"});
  CHECK_NOTHROW(program().run("check", line_of(8, 4), 8));
}

TEST_CASE("options, includes and odd text reach the compiler") {
  const TemporaryFolder near;
  const TemporaryFolder far;
  write_file(near / "near.h", "#define NEAR 100\n");
  write_file(far / "far.h", "consteval int far() { return 20; }\n");
  build::Job job =
      job_for({"\xEF\xBB\xBF#include \"near.h\"\r\n#include <far.h>\r\n#ifdef GONE\n#error\n#endif\n"
               "extern \"C\" __global__ void k(int* größe) { *größe = NEAR + far() + V; }"},
              {"-D", "V=3", "-DGONE", "-UGONE", "-I" + far.path(), "-std=c++20", "--use_fast_math"});
  job.units[0].name = near / "a \"kernel\".cu";
  const Program built(job);
  int result = 0;
  built.run("k", {}, &result);
  CHECK(result == 123);
  CHECK(built.kernel("k").parameters[0].name == "größe");
}

TEST_CASE("what cannot be built says why") {
  const auto refused = [](const std::string& body, const std::vector<std::string>& parts) {
    check_fails([&] { build(job_for({"__global__ void k(int* p) {\n" + body + "}"})); },
                CP_RESULT_ERROR_BUILD_FAILED, parts);
  };
  refused("*p = nothing;", {"unit0.cu:2:6", "nothing"});
  refused(R"(asm("mov.u32 %0, %%smid;" : "=r"(*p));)", {"inline assembly", "smid"});
  refused("*p = __nvvm_read_ptx_sreg_smid();", {"GPU instruction", "smid"});
  refused("__shared__ int big[300000]; big[*p] = 1; *p = big[p[1]];", {"1200000 bytes of shared memory"});
  refused("int big[300000]; big[*p] = 1; *p = big[p[1]];", {"local variables"});
  check_fails([] { build(job_for({""}, {"--no-such-option"})); }, CP_RESULT_ERROR_BUILD_FAILED,
              {"--no-such-option"});
  check_fails([] { build(job_for({""}, {"-gcodeview"})); }, CP_RESULT_ERROR_UNSUPPORTED, {"debug"});
  check_fails([] { build(job_for({""}, {"-march=z80"})); }, CP_RESULT_ERROR_UNSUPPORTED,
              {"z80", "x86-64-v3"});
}

TEST_CASE("only building needs clang") {
  const std::string binary = program().artifact.binary;
  const std::string identity = cpu::toolchain().identity();
  const Setting setting("CP_CLANG", "./clang");
  check_fails([] { build(job_for({""})); }, CP_RESULT_ERROR_UNAVAILABLE, {"CP_CLANG", "./clang"});
  CHECK(cpu::toolchain().identity() != identity);
  CHECK(Program(job_for(CP_FORMAT_BINARY, binary)).artifact.kernels.size() ==
        program().artifact.kernels.size());
}

}  // namespace cp::test
