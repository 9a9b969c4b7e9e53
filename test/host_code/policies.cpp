#include <algorithm>
#include <cstring>

#include "harness.hpp"
#include "policy/syntax/names.hpp"
#include "support/text.hpp"

namespace cp::test {
namespace {

constexpr const char* source = R"(
#include <cp/kernel.h>
CP_VARIABLE float lut[4] = {1, 2, 3, 4};

CP_KERNEL void blend(const float* in, const float* hot, float* out, int n) {
  int i = cp_global_id(0);
  if (i < n) out[i] = in[i] * 0.1f + hot[i % 7] * lut[i & 3];
}

__device__ __attribute__((noinline)) void put(int* p, int value) { *p = value; }
CP_KERNEL void calls(int* a, int* b) { put(a + threadIdx.x, 1), put(b + threadIdx.x, 2); }

struct View { long count; const int* data; };
CP_KERNEL void paths(View view, int* const* rows) {
  int* row = rows[threadIdx.x % 2];
  __syncthreads();
  row[threadIdx.x / 2] = view.data[threadIdx.x];
}

CP_KERNEL void either(int* a, int* b, int pick) { (pick ? a : b)[threadIdx.x] = 1; }

CP_KERNEL void publish(int* data, int* flag) {
  *data = 42;
  cp_store_release(flag, 1);
}
)";

build::Job with(const std::string& policies) {
  static const build::Job plain = translated(job_for({source}));
  build::Job job = plain;
  job.rules = policy::parse_rules(policies, "test");
  return job;
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

std::vector<float> blend(const Program& program, const std::string& kernel) {
  const auto in = table(1000, [](int i) { return 1.F / float(i + 1); });
  std::vector<float> out(1024, -1);
  program.run(kernel, line_of(8, 128), in.data(), in.data() + 50, out.data(), 999);
  return out;
}

}  // namespace

TEST_CASE("each policy reaches the machine code of its variant alone, and changes no result") {
  struct Case {
    std::string policy;
    std::vector<std::string> instructions;
  };
  const std::vector<Case> cases{{"in=stream", {"prefetchnta"}},
                                {"1=keep", {"prefetcht0"}},
                                {"@lut=keep", {"prefetcht0"}},
                                {"out=keep", {"prefetcht0"}},
                                {"out=stream", {"movnti", "sfence"}},
                                {"out=write_through", {"movnti", "sfence"}},
                                {"out=store.bypass_l2", {"movnti", "sfence"}},
                                {"out=cached", {}},
                                {"in=volatile", {}}};
  build::Job job = with("");
  for (size_t i = 0; i < cases.size(); ++i) {
    job.rules.push_back(policy::parse_rules("blend:" + cases[i].policy, "test")[0]);
    job.rules.back().variant = cat('v', i);
  }
  const Program program(job);
  const std::vector<float> expected = blend(Program(with("")), "blend");
  CHECK(expected[998] != -1);
  CHECK(expected[999] == -1);
  for (size_t i = 0; i <= cases.size(); ++i) {
    const Case wanted = i < cases.size() ? cases[i] : Case{};
    INFO(wanted.policy);
    const std::string symbol = i < cases.size() ? policy::variant_symbol("blend", cat('v', i)) : "blend";
    CHECK(blend(program, symbol) == expected);
    const std::string code = machine_code(program.artifact, symbol);
    for (const char* instruction : {"prefetchnta", "prefetcht0", "movnti", "sfence"}) {
      INFO(instruction);
      CHECK(has(code, instruction) == (std::ranges::count(wanted.instructions, instruction) == 1));
    }
  }
  CHECK(program.artifact.report.entries.size() >= cases.size());
  for (const policy::Entry& entry : program.artifact.report.entries)
    CHECK(entry.outcome == CP_OUTCOME_APPLIED);
  CHECK_THAT(program.artifact.lowered, contains("load volatile"));

  const Program reloaded(job_for(CP_FORMAT_LLVM_IR, program.artifact.lowered));
  CHECK(machine_code(reloaded.artifact, policy::variant_symbol("blend", "v4")) ==
        machine_code(program.artifact, policy::variant_symbol("blend", "v4")));
  program.variable<float[4]>("lut")[0] = 100;
  CHECK(blend(program, policy::variant_symbol("blend", "v0")) == blend(program, "blend"));
  CHECK(blend(program, "blend") != expected);
}

TEST_CASE("policies follow calls, structs, tables and barriers") {
  const Program program(
      with("calls:b=stream\npaths:view+8=stream\npaths:1[]=stream\npublish:0=stream\npublish:1=stream"));
  std::vector<int> a(4);
  std::vector<int> b(4);
  program.run("calls", line_of(1, 4), a.data(), b.data());
  CHECK((a == std::vector(4, 1) && b == std::vector(4, 2)));
  CHECK_THAT(machine_code(program.artifact, "_Z3putPii"), !contains("movnti"));
  CHECK_THAT(machine_code(program.artifact, "calls"), contains("sfence"));

  const auto data = table(8, [](int i) { return i; });
  const std::array rows{a.data(), b.data()};
  program.run("paths", line_of(1, 8), std::pair{0L, data.data()}, rows.data());
  CHECK((a == std::vector{0, 2, 4, 6} && b == std::vector{1, 3, 5, 7}));
  CHECK_THAT(machine_code(program.artifact, "paths"), contains("movnti") && contains("prefetchnta"));

  // The flag is stored as written, behind a fence; another fence ends the kernel.
  const std::string publish = machine_code(program.artifact, "publish");
  CHECK(publish.find("movnti") < publish.find("sfence"));
  CHECK(publish.find("sfence") < publish.find("$0x1,(%r"));
  CHECK(program.artifact.report.entries.back().outcome == CP_OUTCOME_PRESERVED);
}

TEST_CASE("what the host cannot honour is refused or reported") {
  const policy::Policy supported = cpu::toolchain().supported_policies("host");
  CHECK((supported.load & (CP_ACCESS_BYPASS_L1 | CP_ACCESS_BYPASS_L2)) == 0);
  check_fails([] { build(with("blend:in=bypass_l1")); }, CP_RESULT_ERROR_UNSUPPORTED,
              {"bypass_l1", "first cache"});
  check_fails([] { build(with("blend:in=bypass_l2")); }, CP_RESULT_ERROR_UNSUPPORTED, {"bypass_l2"});
  check_fails([] { build(with("either:a=stream")); }, CP_RESULT_ERROR_POLICY_REFUSED,
              {"either", "ambiguous"});
  check_fails([] { build(with("blend:4=stream")); }, CP_RESULT_ERROR_INVALID_POLICY, {"has 4 parameters"});
  const policy::Entry entry = build(with("blend:in=bypass_l2,best_effort")).report.entries.at(0);
  CHECK(entry.outcome == CP_OUTCOME_APPROXIMATED);
  CHECK(entry.applied == CP_ACCESS_STREAM);

  build::Job job = with("absent:0=stream");
  job.rules[0].optional = true;
  const build::Artifact passed_over = build(job);
  CHECK(passed_over.report.unmatched.size() == 1);
  CHECK(passed_over.lowered == job.units[0].code);
}

TEST_CASE("the survey lists operands by position and name") {
  std::string listed;
  for (const policy::Operand& operand : cpu::toolchain().survey(with(""))) {
    listed +=
        cat(operand.kernel, ':', operand.path, '/', operand.name, operand.stores != 0 ? "+store " : " ");
  }
  CHECK_THAT(listed,
             contains("blend:2/out+store ") && contains("blend:@lut/") && contains("paths:0+8/view+8 "));
}

TEST_CASE("streamed stores of every shape and alignment write exactly their bytes") {
  const std::string architecture = GENERATE("-march=native", "-march=x86-64");
  const Program program(job_for({R"(
    struct __attribute__((packed)) Odd { char bytes[7]; };
    struct Wide { int words[4]; };
    template <class T> __global__ void copy(const T* in, T* out, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) out[i] = in[i];
    }
    template <class T> __global__ void scatter(const T* in, T* out, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) out[i * 7 % n] = in[i * 7 % n];
    }
    template <class T> __global__ void block(const T* in, T* out, int n) {
      if (blockIdx.x + threadIdx.x == 0) memset(out, 1, n), memcpy(out + 40, in + 40, n - 40), memcpy(out, in, 40);
    }
    #define FOR(name, T) template __global__ void name<T>(T const*, T*, int);
    FOR(copy, char) FOR(copy, short) FOR(copy, float) FOR(copy, double) FOR(copy, Odd) FOR(copy, Wide)
    FOR(copy, void*) FOR(scatter, int) FOR(block, char))"},
                                {architecture}, "*:out=stream\n*:in=stream"));
  constexpr int count = 250;
  const auto in = table(count * 16 + 64, [](int i) { return static_cast<char>(i % 100 + 2); });
  const std::map<std::string, int> sizes{{"copy<char>", 1},   {"copy<short>", 2},  {"copy<float>", 4},
                                         {"copy<double>", 8}, {"copy<Odd>", 7},    {"copy<Wide>", 16},
                                         {"copy<void*>", 8},  {"scatter<int>", 4}, {"block<char>", 1}};
  for (const auto& [name, size] : sizes) {
    for (const int shift : {0, size, 16, 32}) {
      INFO(architecture << ' ' << name << " at " << shift);
      alignas(64) std::array<char, count * 16 + 128> out{};
      auto expected = out;
      std::memcpy(&expected.at(shift), in.data(), size_t{count} * size);
      program.run(name, line_of(2, 128), in.data(), &out.at(shift), count);
      CHECK(out == expected);
    }
    const std::string code = machine_code(program.artifact, program.kernel(name).symbol);
    CHECK((has(code, "movnt") || has(code, "cp.x86.stream")));
  }
  CHECK_THAT(machine_code(program.artifact, "cp.x86.stream"), contains("maskmovdqu"));
}

TEST_CASE("a streamed vector loop stays a vector loop") {
  build::Job job = with("blend:out=stream");
  job.options = {"-march=x86-64-v4"};
  const build::Artifact artifact = build(job);
  CHECK_THAT(machine_code(artifact, "blend"), contains("vmovntdq %zmm"));
  CHECK_THAT(to_string(artifact.report), contains("vmovntdq of 64 bytes"));
}

}  // namespace cp::test
