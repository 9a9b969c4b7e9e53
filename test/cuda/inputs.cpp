// The cuda adapter's inputs, with the real toolkit and no driver.
#include <dlfcn.h>

#include "catch.hpp"
#include "failure.hpp"
#include "nvcc.hpp"

namespace {

constexpr const char* source = R"(
struct Large { double head; char tail[5000]; };
__device__ int counter = 5;
__constant__ float weights[4];
static __device__ short hidden[3];
namespace ns { __device__ double nested; }
extern "C" __global__ void small(int* out, char c, const double* in) { *out = counter + weights[c] + *in + hidden[c]++; }
extern "C" __global__ void large(int* out, Large value) { *out = value.tail[*out]; }
)";

struct Built {
  Built(const std::string& target, const Words& codes, const cp::BuildOptions& options = {})
      : device(cp::Device::offline(target)), program(cp::Context(device), images(codes)) {
    program.build(options);
  }

  static std::vector<cp::Image> images(const Words& codes) {
    std::vector<cp::Image> made;
    made.reserve(codes.size());
    for (const std::string& code : codes)
      made.push_back(cp::Image::from_code(code, "input" + std::to_string(made.size())));
    return made;
  }

  // "kernel(name:size ...)" and "variable:size", sorted.
  Words contents() const {
    Words lines;
    for (const auto& kernel : program.kernels(device)) {
      std::string line = kernel.name + std::string("(");
      for (uint32_t i = 0; i < kernel.parameter_count; ++i) {
        line +=
            (i ? " " : "") + (kernel.parameters[i].name + (":" + std::to_string(kernel.parameters[i].size)));
      }
      lines.push_back(line + ")");
    }
    for (const auto& v : program.variables(device)) {
      lines.push_back(std::string(v.name) + (v.kind == CP_VARIABLE_KIND_CONSTANT ? " constant:" : ":") +
                      std::to_string(v.size));
    }
    std::ranges::sort(lines);
    return lines;
  }

  std::string target() const { return program.build_info(device).target; }

  cp::Device device;
  cp::Program program;
};

const Words nameless = {"counter:4",    "hidden:6",        "large(:8 :5008)",
                        "ns::nested:8", "small(:8 :1 :8)", "weights constant:16"};

}  // namespace

TEST_CASE("source lists its kernels, parameters and variables, and starts no driver") {
  CHECK(Built("sm_90", {source}).contents() == Words{"counter:4", "hidden:6", "large(out:8 value:5008)",
                                                     "ns::nested:8", "small(out:8 c:1 in:8)",
                                                     "weights constant:16"});
  CHECK(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) == nullptr);
}

TEST_CASE("nvcc's cubins list the same, and run only where they can") {
  const auto [built, device, other] = GENERATE(table<std::string, std::string, std::string>(
      {{"sm_80", "sm_86", "sm_90"}, {"sm_90a", "sm_90", "sm_80"}, {"sm_100a", "sm_100", "sm_103"}}));
  const std::string cubin = nvcc(source, {"-cubin", "-arch=" + built});
  const Built loaded(device, {cubin});
  CHECK(loaded.contents() == nameless);
  CHECK(loaded.target() == built);
  CHECK(loaded.program.output(loaded.device, CP_OUTPUT_BINARY) == cubin);
  CHECK_FAILS(Built(other, {cubin}), CP_RESULT_ERROR_INVALID_IMAGE,
              "cubin for " + built + ", which does not run on " + other);
  CHECK_FAILS(Built(device, {cubin}, {.policies = {"small:2=stream"}}), CP_RESULT_ERROR_UNSUPPORTED,
              "a binary with no PTX");
  CHECK_FAILS(Built(device, {cubin}, {.policies = {"absent:2=stream"}}), CP_RESULT_ERROR_INVALID_POLICY,
              "absent");
  for (size_t size = 4; size < cubin.size(); size += 97) {
    CHECK_FAILS(Built(device, {cubin.substr(0, size)}), CP_RESULT_ERROR_INVALID_IMAGE, "input0 is truncated");
  }
}

TEST_CASE("a fatbin gives its cubin, or its PTX for a policy or a newer device") {
  const std::string mode = GENERATE("none", "speed", "size");
  const std::string fatbin = nvcc(
      source, {"-fatbin", "--compress-mode=" + mode, "-gencode=arch=compute_80,code=[sm_80,compute_80]"});
  CHECK(Built("sm_86", {fatbin}).target() == "sm_80");
  CHECK(Built("sm_86", {fatbin}).contents() == nameless);
  CHECK(Built("sm_90", {fatbin}).target() == "sm_90");
  const Built streamed("sm_80", {fatbin}, {.policies = {"small:2=stream"}});
  REQUIRE(streamed.program.report(streamed.device).size() == 1);
  CHECK(streamed.program.report(streamed.device)[0].outcome == CP_OUTCOME_APPLIED);
  CHECK_FAILS(Built("sm_75", {fatbin}), CP_RESULT_ERROR_INVALID_IMAGE,
              "nothing that runs on sm_75; it holds sm_80");
  CHECK_FAILS(Built("sm_80", {fatbin.substr(0, fatbin.size() - 9)}), CP_RESULT_ERROR_INVALID_IMAGE,
              "truncated");
}

TEST_CASE("a fatbin in a bundle is built for a newer device, unless its code is for one chip") {
  const auto bundle_of = [](const std::string& number) {
    const std::string fatbin =
        nvcc(source, {"-fatbin", "-gencode=arch=compute_" + number + ",code=compute_" + number});
    const Built built("sm_" + number.substr(0, 2), {fatbin});
    return std::string(built.program.output(built.device, CP_OUTPUT_BUNDLE));
  };
  const std::string portable = bundle_of("80");
  const std::string specific = bundle_of("90a");
  CHECK(Built("sm_100", {portable + specific}).target() == "sm_100");
  CHECK_FAILS(Built("sm_100", {specific}), CP_RESULT_ERROR_INVALID_IMAGE, "it was built for sm_90a");
}

TEST_CASE("Triton's PTX keeps its suffix, and becomes what ptxas makes of it") {
  const std::string path = "test/inputs/grouped_matmul_ld.ptx";
  const std::string ptx = cp::read_file(path);
  const Built built("sm_90", {ptx});
  CHECK(built.target() == "sm_90a");
  CHECK(built.program.output(built.device, CP_OUTPUT_LOWERED) == ptx);
  const Built by_ptxas("sm_90", {nvcc(ptx, {"-cubin", "-arch=sm_90a"}, "in.ptx")});
  CHECK(built.program.output(built.device, CP_OUTPUT_ASSEMBLY) ==
        by_ptxas.program.output(built.device, CP_OUTPUT_ASSEMBLY));
  CHECK_FAILS(Built("sm_100", {ptx}), CP_RESULT_ERROR_INVALID_IMAGE,
              "PTX for sm_90a, which does not run on sm_100");
}

TEST_CASE("a line for sm_90a applies to sm_90a code on sm_90, and lines for other targets are listed") {
  const cp::TemporaryFolder folder;
  cp::write_file(folder / "tuned.policy", "sm_90a *:1=stream\nsm_80 *:0=stream\n");
  const cp::BuildOptions options{.policy_files = {folder / "tuned.policy"}};
  const Built specific("sm_90", {cp::read_file("test/inputs/grouped_matmul_ld.ptx")}, options);
  CHECK(specific.program.report(specific.device).size() == 8);
  CHECK_THAT(std::string(specific.program.output(specific.device, CP_OUTPUT_UNMATCHED_POLICIES)),
             contains("sm_80") && !contains("sm_90a"));
  const Built plain("sm_90", {"__global__ void k(int* a, int* b) { *a = *b; }"}, options);
  CHECK(plain.program.report(plain.device).empty());
  CHECK_THAT(std::string(plain.program.output(plain.device, CP_OUTPUT_UNMATCHED_POLICIES)),
             contains("sm_80") && contains("sm_90a"));
}

TEST_CASE("any line end, and comments beyond ASCII, make no difference to PTX, source or a policy file") {
  const std::string end = GENERATE("\n", "\r\n", "\r");
  const std::string remark = " caf\xC3\xA9 \xE6\x97\xA5" + end;
  const cp::TemporaryFolder folder;
  cp::write_file(folder / "p", "#" + remark + "k:0=stream" + end);
  for (const char* code : {"__global__ void k(int* p) { *p = 1; }",
                           ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 p) {"
                           ".reg .u64 %a; ld.param.u64 %a, [p]; st.global.u32 [%a], 1; ret; }"}) {
    const Built built("sm_90", {"//" + remark + code}, {.policy_files = {folder / "p"}});
    CHECK(built.program.report(built.device).size() == 1);
  }
}

TEST_CASE("source links with a relocatable cubin, and not with a linked one") {
  const std::string user =
      "extern __device__ int twice(int); extern \"C\" __global__ void k(int* p) { *p = twice(*p); }";
  const std::string library = "__device__ int twice(int x) { return 2 * x; }";
  CHECK(Built("sm_90", {user, nvcc(library, {"-cubin", "-rdc=true", "-arch=sm_90"})}).contents() ==
        Words{"k(p:8)"});
  CHECK_FAILS(Built("sm_90", {user, nvcc(library, {"-cubin", "-arch=sm_90"})}), CP_RESULT_ERROR_UNSUPPORTED,
              "relocatable code");
  CHECK_FAILS(Built("sm_90", {user}), CP_RESULT_ERROR_BUILD_FAILED, "twice");
  CHECK_FAILS(Built("sm_90", {user, "extern __device__ int x; __global__ void j() { ++x; }"}),
              CP_RESULT_ERROR_BUILD_FAILED, "twice");
  CHECK_FAILS(Built("sm_90", {user, library, library}), CP_RESULT_ERROR_BUILD_FAILED, "twice");
}

TEST_CASE("every way to name an external variable assembles, and its cubin still lists it") {
  const std::string head =
      ".version 8.0\n.target sm_80\n.address_size 64\n.extern .global .align 4 .u32 mov[4], open[];\n";
  const std::string first = head + R"(.visible .entry k() {
    .reg .u64 %a; .reg .u32 %r; .reg .pred %p;
    ld.global.u32 %r, [mov+4]; setp.eq.u32 %p, %r, 0;
    mov.u64 %a, mov+8; st.global.u32 [%a], %r;
    @%p cvta.global.u64 %a, open; atom.add.u32 %r, [%a], 1;
    { .local .u32 mov; st.local.u32 [mov], %r; }
    ret; })";
  const std::string second = head + ".visible .entry j() { red.global.add.u32 [mov], 1; ret; }";
  const Built built("sm_90", {first, second});
  CHECK(built.contents() == Words{"j()", "k()", "mov:16", "open:0"});
  CHECK(Built("sm_90", {std::string(built.program.output(built.device, CP_OUTPUT_BINARY))}).contents() ==
        built.contents());
  CHECK(Built("sm_90", {first}).contents() == Words{"k()", "mov:16", "open:0"});
}

TEST_CASE("what the driver cannot bind is refused beforehand") {
  const std::string declared = "extern __device__ int m[2]; ";
  CHECK_FAILS(Built("sm_90", {declared + "__device__ int* p = m; __global__ void k() { ++*p; }"}),
              CP_RESULT_ERROR_UNSUPPORTED, "initialiser");
  CHECK_FAILS(Built("sm_90", {nvcc(declared + "__device__ int own; __global__ void k() { m[0] = own; }",
                                   {"-cubin", "-rdc=true", "-arch=sm_90"})}),
              CP_RESULT_ERROR_UNSUPPORTED, "give its PTX");
}

TEST_CASE("parameter names come from the definition, or not at all") {
  const Built built("sm_90", {R"(
    // __global__ void plain(int wrong) {}
    template <class A, class B> struct Pair { A a; B b; };
    namespace ns {
    template <class T> __global__ void __launch_bounds__(128, 2) gemm(const T* __restrict__ w, Pair<T, int> p, unsigned int) {}
    template __global__ void gemm<float>(const float*, Pair<float, int>, unsigned);
    }
    __global__ void plain(float rows[], unsigned long long n = sizeof(Pair<int, int>));
    __global__ void plain(float rows[], /* count, */ unsigned long long n) {}
    #ifdef SWAP
    __global__ void either(int* a, int* b) {}
    #else
    __global__ void either(int* b, int* a) {}
    #endif
  )"});
  CHECK(built.contents() == Words{"either(:8 :8)", "ns::gemm<float>(w:8 p:8 :4)", "plain(rows:8 n:8)"});
}

TEST_CASE("an option reaches its tool, or is refused") {
  const std::string ptx = nvcc(source, {"-ptx", "-arch=sm_90"});
  const Built verbose("sm_90", {ptx}, {.options = {"-Xptxas", "-v"}});
  CHECK_THAT(verbose.program.build_info(verbose.device).log, contains("registers"));
  CHECK(Built("sm_90", {source}, {.options = {"-arch=sm_90a"}}).target() == "sm_90a");
  CHECK_FAILS(Built("sm_90", {source}, {.options = {"-arch=sm_80"}}), CP_RESULT_ERROR_INVALID_ARGUMENT,
              "sm_80");
  CHECK_FAILS(Built("sm_90", {source}, {.options = {"--no-such"}}), CP_RESULT_ERROR_BUILD_FAILED,
              "--no-such");
  CHECK_FAILS(Built("sm_90", {ptx}, {.options = {"--use_fast_math"}}), CP_RESULT_ERROR_UNSUPPORTED,
              "is for source");
  CHECK_FAILS(Built("sm_90", {std::string(verbose.program.output(verbose.device, CP_OUTPUT_BINARY))},
                    {.options = {"-maxrregcount=32"}}),
              CP_RESULT_ERROR_UNSUPPORTED, "needs PTX");
}

TEST_CASE("an unknown target lists the known ones") {
  const std::string target = GENERATE("sm_91", "sm_80a", "sm_90f", "sm90", "compute_90", "");
  CHECK_FAILS(cp::Device::offline(target), CP_RESULT_ERROR_NOT_FOUND, "sm_90, ");
}
