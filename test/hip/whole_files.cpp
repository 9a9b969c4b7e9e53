// Files with host code and standard headers, which the installed clang reads and ROCm's compiler finishes.
#include <elf.h>

#include "harness.hpp"

namespace {

cp::Image file(const std::string& code) { return cp::Image::from_code(code, "given.cu"); }

Built build(const std::string& target, const std::string& code,
            const Strings& options = {"--language=cuda"}) {
  return {target, file(code), {.options = options}};
}

}  // namespace

TEST_CASE("A whole file gets the device libraries", "[quick]") {
  Strings targets{"gfx90a:xnack+", "gfx1100", "gfx1201"};
  if (!cp::environment("HIP_TEST_NEWER_TARGETS").empty()) targets.emplace_back("gfx950");
  const std::string target = GENERATE_COPY(from_range(targets));
  INFO(target);
  const Built built = build(target, R"(
    #include <cassert>
    #include <complex>
    #include <cp/kernel.h>
    struct Shape { __device__ virtual T area() const = 0; };
    struct Square : Shape { T side; __device__ T area() const override { return pow(side, T(2.5)); } };
    __global__ void library(Shape** shape, const uint32_t* flag) {
      assert(cp_wait(flag, 1, 1000));
      printf("%f at %lld\n", shape[0]->area(), clock64());
      delete (Square*)shape[0];
      shape[0] = new Square;
    }
    int main() { library<<<1, 1>>>(nullptr, nullptr); })",
                            {"-DT=double"});
  // ROCm's runtime provides what the kernel's hidden arguments ask for.
  const std::string binary = built.output(CP_OUTPUT_BINARY);
  CHECK(binary.at(EI_ABIVERSION) >=
        3);  // Version 5, whose hidden arguments the libraries were told to expect.
  CHECK(binary.find("hidden_hostcall_buffer") != binary.npos);
  CHECK(binary.find("hidden_heap_v1") != binary.npos);
  CHECK_THAT(built.output(CP_OUTPUT_ASSEMBLY), contains("s_trap 2"));
}

TEST_CASE("Policies reach a whole file's accesses", "[quick]") {
  const cp::Image image = file(R"(
    #include <vector>
    struct Operands { const float* in; };
    extern "C" __global__ void copy(float* out, Operands operands) { out[threadIdx.x] = operands.in[threadIdx.x]; })");
  const auto accesses =
      accesses_in(Built("gfx942", image, {.policies = {"copy:operands=stream"}})).at("copy");
  REQUIRE(accesses.size() == 2);
  for (const Access& access : accesses) CHECK(access.bits == (access.loads ? "nt" : ""));
}

TEST_CASE("A whole file links with bare device code", "[quick]") {
  const cp::Device device = cp::Device::offline("gfx942");
  const std::vector images{
      file("#include <cmath>\n__device__ float part(float);\n__global__ void k(float* x) { *x = "
           "std::sin(part(*x)); }"),
      cp::Image::from_code("__device__ float part(float x) { return sinf(x) * blockDim.x + 0.8125f; }",
                           "part.hip")};
  const cp::Program program(cp::Context(device), images);
  program.build();
  CHECK_THAT(std::string(program.output(device, CP_OUTPUT_ASSEMBLY)), contains("0x3f500000"));
}

TEST_CASE("Arithmetic in a whole file follows the options") {
  const auto assembly = [](const Strings& options) {
    const std::string code =
        "__global__ void k(float* x) { x[0] = x[1] / x[2]; x[3] = x[4] * x[5] + sqrtf(x[6]) + expf(x[7]); }";
    return build("gfx942", code, cp::operator+(options, {"--language=cuda"})).output(CP_OUTPUT_ASSEMBLY);
  };
  CHECK_THAT(assembly({}), contains("v_div_fixup") && !contains("s_swappc"));
  CHECK_THAT(assembly({"--use_fast_math"}), !contains("v_div_fixup") && !contains("s_swappc"));
}

TEST_CASE("Inline PTX is refused where a kernel reaches it") {
  const std::string code = R"(
    #define ROOT(x) asm volatile("{ sqrt.approx.f32 %0, %0;\n\t" \
                                 "}" : "+f"(x))
    __device__ float root(float x) { ROOT(x); return x; }
    __device__ unsigned lane() { unsigned id; asm("mov.u32 %0, %%laneid;" : "=r"(id)); return id; }
    const char* text = R"x(asm("exit;") ')x";
    __global__ void k(float* x) { *x = CALL; })";
  for (const char* level : {"-O0", "-O3"}) {
    CHECK_THAT(build("gfx942", code, {"--language=cuda", level, "-DCALL=1"}).output(CP_OUTPUT_ASSEMBLY),
               contains("s_endpgm"));
  }
  CHECK_FAILS(build("gfx942", code, {"--language=cuda", "-DCALL=root(*x)"}), CP_RESULT_ERROR_UNSUPPORTED,
              "inline PTX at given.cu:4: { sqrt.approx.f32 %0, %0; }");
  CHECK_FAILS(build("gfx942", code, {"--language=cuda", "-DCALL=lane()"}), CP_RESULT_ERROR_UNSUPPORTED,
              "given.cu:5: mov.u32");
  // Clang itself has nothing against this one.
  CHECK_FAILS(build("gfx942", R"(__global__ void k() { asm("exit;"); })"), CP_RESULT_ERROR_UNSUPPORTED,
              "given.cu:1: exit;");
  CHECK_THAT(
      build("gfx942", R"(__global__ void k() { asm("s_nop 7 ; AMD's own"); })").output(CP_OUTPUT_ASSEMBLY),
      contains("s_nop 7"));
}

TEST_CASE("Code for wavefronts of 64 is refused, and code that asks gets warps of 32") {
  const Strings hip{"--language=hip"};
  const std::string sum = R"(
    #if defined(__GFX9__) || defined(__gfx942__) || defined(__AMDGCN__)
    #define ASKED 64
    #else
    #define ASKED warpSize
    #endif
    __global__ void k(int* x) {
      int sum = x[threadIdx.x];
      for (int step = LANES / 2; step > 0; step /= 2) sum += __shfl_down(sum, step);
      x[threadIdx.x] = sum;
    })";
  CHECK_THAT(build("gfx942", "#define LANES ASKED\n" + sum, hip).output(CP_OUTPUT_ASSEMBLY),
             contains("ds_bpermute"));
  CHECK_FAILS(build("gfx942", "#define LANES 64\n" + sum, hip), CP_RESULT_ERROR_UNSUPPORTED,
              "more than 32 lanes");
  const std::string first =
      "__global__ void k(int* x) { x[threadIdx.x] = __builtin_amdgcn_readfirstlane(threadIdx.x / warpSize); "
      "}";
  CHECK_FAILS(build("gfx942", first, hip), CP_RESULT_ERROR_UNSUPPORTED, "readfirstlane");
  CHECK_THAT(build("gfx1100", first, hip).output(CP_OUTPUT_ASSEMBLY), contains("v_readfirstlane"));
  CHECK_FAILS(build("gfx1100", first, {"--language=hip", "-mwavefrontsize64"}), CP_RESULT_ERROR_UNSUPPORTED,
              "warps of 32");
}
