#include <elf.h>

#include <algorithm>

#include "harness.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace cp::test {
namespace {

constexpr const char* library = R"(
#include <cp/kernel.h>
struct Pair { float a, b; };
struct Own { double wide[3]; };
CP_VARIABLE int counter = 5;
CP_CONSTANT int weights[2] = {10, 20};
static CP_VARIABLE Own own = {{0, 0, 1}};
inline __device__ __attribute__((noinline)) int same() { return counter; }
CP_DEVICE Pair neighbours(float value) {
  CP_SHARED float all[4];
  all[cp_thread_id(0)] = value;
  cp_barrier();
  return {all[(cp_thread_id(0) + 1) % 4], float(own.wide[2] * same())};
})";

constexpr const char* user = R"(
#include <cp/kernel.h>
struct Pair { float a, b; };
struct Own { char narrow; };
CP_EXTERN_VARIABLE int counter;
extern __constant__ int weights[2];
CP_EXTERN_VARIABLE int timezone[];
CP_VARIABLE int* second = &timezone[1];
__managed__ int both = 1;
static CP_VARIABLE Own own = {2};
inline __device__ __attribute__((noinline)) int same() { return counter; }
CP_DEVICE Pair neighbours(float value);
CP_KERNEL void k(float* out) {
  Pair pair = neighbours(cp_thread_id(0));
  out[cp_thread_id(0)] = pair.a + pair.b * weights[1] + own.narrow * same() * 1000;
  timezone[cp_thread_id(0)] += both;
  if (cp_thread_id(0) == 1) *second += 100;
})";

build::Job whole_job() {
  static const build::Job job = [] {
    build::Job made = translated(job_for({user, library}));
    made.managed = {"both"};
    return made;
  }();
  return job;
}

const build::Artifact& whole() {
  static const build::Artifact artifact = build(whole_job());
  return artifact;
}

build::VariableInfo info(const std::string& symbol) {
  const auto found = std::ranges::find(whole().variables, symbol, &build::VariableInfo::symbol);
  REQUIRE(found != whole().variables.end());
  return *found;
}

size_t loaded_copies() {
  const std::string maps = read_file("/proc/self/maps");
  size_t count = 0;
  for (size_t at = 0; (at = maps.find("libcp-kernels", at + 1)) != std::string::npos;) ++count;
  return count;
}

}  // namespace

TEST_CASE("functions and variables cross units, in every form of the program") {
  build::Job job = whole_job();
  SECTION("as given") {}
  SECTION("in the other order") { std::swap(job.units[0], job.units[1]); }
  SECTION("as lowered IR") { job.units = job_for(CP_FORMAT_LLVM_IR, whole().lowered).units; }
  SECTION("as a binary") { job.units = job_for(CP_FORMAT_BINARY, whole().binary).units; }
  // The C library has a variable named timezone too.
  std::vector<int> resident{1, 2, 3, 4};
  int both = 7;
  const Program program(job, {{"timezone", resident.data()}, {"both", &both}});
  std::vector<float> out(4);
  program.run("k", line_of(1, 4), out.data());
  CHECK(out == std::vector{10101.F, 10102.F, 10103.F, 10100.F});
  CHECK(resident == std::vector{8, 109, 10, 11});
  program.variable<int>("counter") = 1;
  program.variable<int[2]>("weights")[1] = 50;
  program.run("k", line_of(1, 4), out.data());
  CHECK(out[0] == 2051);
  CHECK(program.code->variable("both") == &both);
}

TEST_CASE("variables are listed with their kind") {
  CHECK((info("counter").size == 4 && !info("counter").constant && !info("counter").external));
  CHECK((info("weights").size == 8 && info("weights").constant));
  CHECK((info("timezone").size == 0 && info("timezone").external));
  CHECK((info("both").size == 4 && info("both").external && info("both").initialised));
  CHECK(whole().variables.size() == 7);
}

TEST_CASE("the host can change a static variable that no kernel writes") {
  const Program program(job_for({"static __constant__ int s = 1; __global__ void k(int* p) { *p = s; }"}));
  program.variable<int>(program.artifact.variables.at(0).symbol) = 9;
  int seen = 0;
  program.run("k", {}, &seen);
  CHECK(seen == 9);
}

TEST_CASE("a static variable that host code names has one copy") {
  const Program program(job_for({R"(
static __device__ int hidden;
static __constant__ int fixed = 1;
namespace { __device__ int nameless; }
static __device__ int größe;
__device__ int* alias = &hidden;
void* address(int i) { void* all[] = {&hidden, &fixed, &nameless, &größe}; return all[i]; }
__global__ void k(int* out) { *alias += 10000; *out = hidden + fixed + nameless + größe; })"}));
  CHECK(program.artifact.variables.size() == 5);
  program.variable<int>("_ZL6hidden") = 5;
  program.variable<int>("_ZL5fixed") = 60;
  program.variable<int>("_ZN12_GLOBAL__N_18namelessE") = 700;
  program.variable<int>("_ZL7größe") = 8000;
  int seen = 0;
  program.run("k", {}, &seen);
  CHECK(seen == 18765);
}

TEST_CASE("a function that only the C library has is missing") {
  for (const std::string name : {"gamma", "getpid", "sinl", "__popcountdi2"}) {
    const std::string source = cat("extern \"C\" __device__ float ", name,
                                   "(float); __global__ void k(float* p) { *p = ", name, "(*p); }");
    check_fails([&] { build(job_for({source})); }, CP_RESULT_ERROR_BUILD_FAILED, {name, "no image defines"});
  }
  const Program own(
      job_for({"extern \"C\" __device__ float gamma(float); __global__ void k(float* p) { *p = gamma(*p); }",
               "extern \"C\" __device__ float gamma(float x) { return x + 1; }"}));
  float value = 4;
  own.run("k", {}, &value);
  CHECK(value == 5);
}

TEST_CASE("a managed variable is known by its name in the source") {
  build::Job job =
      job_for({"namespace ns { __managed__ int total; } __global__ void k() { ns::total += 2; }"});
  job.managed = {"ns::total"};
  int total = 40;
  Program(job, {{"_ZN2ns5totalE", &total}}).run("k", {});
  CHECK(total == 42);
}

TEST_CASE("static kernels of one name stay apart") {
  const Program program(job_for(
      {"static __global__ void k(int* p) { *p += 1; }", "static __global__ void k(int* p) { *p += 10; }"}));
  CHECK(program.kernel("k").symbol == "_ZL1kPi");
  int sum = 0;
  for (const build::KernelInfo& kernel : program.artifact.kernels) program.run(kernel.symbol, {}, &sum);
  CHECK(sum == 11);
}

TEST_CASE("each load has its own variables, and unloads") {
  int storage[4] = {};
  const size_t before = loaded_copies();
  std::vector<std::unique_ptr<cpu::Code>> copies;
  for (int i = 0; i < 20; ++i) {
    copies.push_back(cpu::load(whole(), {{"timezone", storage}, {"both", storage}}));
    CHECK((*static_cast<int*>(copies.back()->variable("counter")))++ == 5);
  }
  CHECK(loaded_copies() > before);
  check_fails([&] { copies[0]->entry("absent"); }, CP_RESULT_ERROR_NOT_FOUND, {"absent"});
  check_fails([&] { cpu::load(whole(), {{"both", storage}}); }, CP_RESULT_ERROR_NOT_FOUND, {"timezone"});
  copies.clear();
  CHECK(loaded_copies() == before);
}

TEST_CASE("link errors name the symbol") {
  build::Job job = whole_job();
  job.units.push_back(job.units[1]);
  job.units[2].name = "again.cu";
  check_fails([&] { build(job); }, CP_RESULT_ERROR_BUILD_FAILED, {"'counter'", "unit1.cu", "again.cu"});
  job.units.resize(1);
  check_fails([&] { build(job); }, CP_RESULT_ERROR_BUILD_FAILED, {"'neighbours'"});
}

TEST_CASE("equal builds are equal, and one unit's IR is returned as it came") {
  const build::Job job = translated(job_for({library}));
  CHECK(build(job).lowered == job.units[0].code);
  CHECK(build(job).binary == build(job_for({library})).binary);
}

TEST_CASE("code for something else is refused with its architecture") {
  const auto refused = [](cp_format_t format, const std::string& code,
                          const std::vector<std::string>& parts) {
    check_fails([&] { build(job_for(format, code)); }, CP_RESULT_ERROR_INVALID_IMAGE, parts);
  };
  std::string binary = whole().binary;
  for (const size_t size : {size_t{0}, size_t{10}, binary.size() / 2, binary.size() - 1}) {
    refused(CP_FORMAT_BINARY, binary.substr(0, size), {"image", "x86-64"});
  }
  binary[offsetof(Elf64_Ehdr, e_machine)] = static_cast<char>(EM_CUDA);
  refused(CP_FORMAT_BINARY, binary, {"damaged"});
  refused(CP_FORMAT_BINARY, binary.substr(0, 1000), {"NVIDIA"});
  refused(CP_FORMAT_LLVM_IR, "target triple = \"amdgcn-amd-amdhsa\"\n", {"amdgcn"});
  refused(CP_FORMAT_LLVM_IR, "; libcp host code 1 power9\n; end\n", {"power9"});
  refused(CP_FORMAT_LLVM_IR, "; libcp host code 4 x86-64\n; end\n", {"version 4"});
  CHECK(cpu::toolchain().runs_on(whole(), "host"));
  CHECK_FALSE(cpu::toolchain().runs_on(whole(), "sm_90"));
}

TEST_CASE("a binary takes no policy") {
  build::Job job = job_for(CP_FORMAT_BINARY, whole().binary);
  job.rules = policy::parse_rules("other:0=stream", "file");
  check_fails([&] { build(job); }, CP_RESULT_ERROR_INVALID_POLICY, {"other"});
  job.rules[0].optional = true;
  CHECK(build(job).report.unmatched.size() == 1);
  job.rules[0].kernel = "k";
  check_fails([&] { build(job); }, CP_RESULT_ERROR_UNSUPPORTED, {"no PTX or IR"});
}

}  // namespace cp::test
