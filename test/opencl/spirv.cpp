// What the SPIR-V toolchain makes of source and of other tools' modules.
#include "rig.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace {

std::string tool_output(const char* tool, std::string_view input, std::vector<std::string> options) {
  const cp::TemporaryFolder folder;
  cp::write_file(folder / "in", input);
  options.insert(options.begin(), {std::string(POCL "/bin/") + tool, folder / "in", "-o", folder / "out"});
  const cp::ProcessResult result = cp::run_process(options);
  INFO(result.output);
  REQUIRE(result.status == 0);
  return cp::read_file(folder / "out");
}

cp::Image assembled(const std::string& text, const char* version = "spv1.0") {
  const std::string start =
      "OpCapability Addresses\nOpCapability Linkage\nOpCapability Kernel\nOpCapability Int64\n"
      "OpMemoryModel Physical64 OpenCL\n";
  return cp::Image::from_code(tool_output("spirv-as", start + text, {"--target-env", version}), "test.spv");
}

constexpr const char* scaled = R"(
  OpDecorate %scaled LinkageAttributes "scaled" Export
  OpDecorate %factor SpecId 4
  %uint = OpTypeInt 32 0
  %factor = OpSpecConstant %uint 2
  %signature = OpTypeFunction %uint %uint
  %scaled = OpFunction %uint None %signature
  %v = OpFunctionParameter %uint
  %entry = OpLabel
  %product = OpIMul %uint %v %factor
  OpReturnValue %product
  OpFunctionEnd)";

// It reaches an imported array through a constant expression.
constexpr const char* third = R"(
  OpEntryPoint Kernel %third "third" %table
  OpDecorate %table LinkageAttributes "table" Import
  %void = OpTypeVoid
  %uint = OpTypeInt 32 0
  %zero = OpConstant %uint 0
  %two = OpConstant %uint 2
  %three = OpConstant %uint 3
  %array = OpTypeArray %uint %three
  %to_uint = OpTypePointer CrossWorkgroup %uint
  %to_array = OpTypePointer CrossWorkgroup %array
  %table = OpVariable %to_array CrossWorkgroup
  %element = OpSpecConstantOp %to_uint InBoundsPtrAccessChain %table %zero %two
  %signature = OpTypeFunction %void %to_uint
  %third = OpFunction %void None %signature
  %out = OpFunctionParameter %to_uint
  %entry = OpLabel
  %value = OpLoad %uint %element Aligned 4
  OpStore %out %value Aligned 4
  OpReturn
  OpFunctionEnd)";

// It reads one element of the built-in, where llvm-spirv would read all three.
constexpr const char* reads_global_size = R"(
  OpEntryPoint Kernel %k "k" %size
  OpDecorate %size BuiltIn GlobalSize
  OpDecorate %size LinkageAttributes "__spirv_BuiltInGlobalSize" Import
  %void = OpTypeVoid
  %uint = OpTypeInt 32 0
  %ulong = OpTypeInt 64 0
  %zero = OpConstant %ulong 0
  %one = OpConstant %ulong 1
  %three = OpTypeVector %ulong 3
  %to_uint = OpTypePointer CrossWorkgroup %uint
  %to_ulong = OpTypePointer Input %ulong
  %to_three = OpTypePointer Input %three
  %size = OpVariable %to_three Input
  %signature = OpTypeFunction %void %to_uint
  %k = OpFunction %void None %signature
  %out = OpFunctionParameter %to_uint
  %entry = OpLabel
  %element = OpInBoundsPtrAccessChain %to_ulong %size %zero %one
  %wide = OpLoad %ulong %element
  %value = OpUConvert %uint %wide
  OpStore %out %value Aligned 4
  OpReturn
  OpFunctionEnd)";

}  // namespace

TEST_CASE_METHOD(Rig, "SPIR-V links with source and OpenCL C, and is specialised first") {
  const cp::Program program(
      context, {assembled(scaled), opencl_c("uint one(void) { return get_work_dim() / 3; }"), source(R"(
    extern "C" CP_DEVICE uint32_t scaled(uint32_t), one();
    CP_KERNEL void k(uint32_t* out) { *out = scaled(10) + one(); })")});
  program.build();
  CHECK(run(program.kernel("k"), 1, {}) == Words{21});

  const uint32_t five = 5;
  const cp_constant_t constant{4, &five, sizeof five};
  const cp_build_specialization_t values{nullptr, CP_EXTENSION_BUILD_SPECIALIZATION, 1, &constant};
  const cp_build_desc_t desc{.next = &values};
  cp::check(cpProgramBuild(program.get(), 1, &desc));
  CHECK(run(program.kernel("k"), 1, {}) == Words{51});
}

TEST_CASE_METHOD(Rig, "An import of SPIR-V 1.4 is bound to the host's storage") {
  static uint32_t table[3] = {1, 2, 3};
  const cp::Image image = assembled(third, "spv1.4");
  image.register_variable("table", table, CP_VARIABLE_KIND_HOST);
  const cp::Program program = build({image});
  table[2] = 33;
  CHECK(run(program.kernel("third"), 1, {}) == Words{33});
  CHECK(program.kernels(device).size() == 1);
}

TEST_CASE_METHOD(Rig, "Source gives valid SPIR-V, which builds again unchanged") {
  static uint32_t open[4] = {0, 0, 0, 40};
  const cp::Image image = source(R"(
    CP_EXTERN_VARIABLE uint32_t open[];
    CP_CONSTANT uint32_t base = 100;
    CP_DEVICE __attribute__((noinline)) uint32_t neighbour() {
      CP_DYNAMIC_SHARED(uint32_t, staged);
      return staged[cp_thread_id(0) ^ 1] + open[3] + open[cp_thread_id(0)];
    }
    struct Indirect { uint32_t* in; };
    CP_KERNEL void k(uint32_t* out, bool flag, Indirect operand) {
      CP_DYNAMIC_SHARED(uint32_t, staged);
      staged[cp_thread_id(0)] = operand.in[cp_thread_id(0)];
      cp_barrier();
      switch (staged[0] & 3) {
        case 1: out[cp_thread_id(0)] = neighbour() + (flag ? base : 0); break;
        case 2: out[0] = 1; break;
        case 3: out[1] = 2; break;
      }
    })");
  const auto check = [&](const cp::Image& from, const std::vector<std::string>& options) {
    from.register_variable("open", open, CP_VARIABLE_KIND_HOST);
    const cp::Program program = build({from}, options);
    const cp::Buffer<uint32_t> in(context, 2);
    queue.write(in, {1, 2});
    CHECK(run(program.kernel("k"), 2, {1, 2, 8}, true, in.data()) == Words{142, 141});
    CHECK(program.variable("base").info(device).kind == CP_VARIABLE_KIND_CONSTANT);
    return std::string(program.output(device, CP_OUTPUT_LOWERED));
  };
  const std::string lowered = check(image, {});
  CHECK_FALSE(tool_output("spirv-opt", lowered, {}).empty());  // It validates its input.
  CHECK(check(cp::Image::from_code(lowered, "lowered"), {}) == lowered);
  CHECK(check(image, {"-O0"}) != lowered);
}

TEST_CASE_METHOD(Rig, "Source has mathematics, ordered accesses and copies of structs", "[language]") {
  const cp::Program program = build({source(R"(
    struct Big { uint32_t words[40]; };
    static CP_VARIABLE Big saved;
    CP_KERNEL void k(uint32_t* out, float x, uint32_t i) {
      Big big = {};
      big.words[i] = sqrtf(x) + pow(2.0, i) + fmaxf(x, 0);
      saved = big;
      cp_store_release(&out[0], saved.words[3]);
      out[1] = cp_load_acquire(&out[0]) + 1;
    })")});
  CHECK(run(program.kernel("k"), 2, {}, 16.0F, 3U) == Words{28, 29});
  CHECK(queue.read<uint32_t>(program.variable("saved"), 12) == 28);
}

TEST_CASE_METHOD(Rig, "OpenCL C has variables, and takes structs by value") {
  const cp::Program program = build({opencl_c(R"(
    global uint counter = 5;
    typedef struct { char tag; ulong step; } Step;
    kernel void k(global uint* out, Step by) { *out = counter += by.step; })")});
  CHECK(run(program.kernel("k"), 1, {}, std::array<uint64_t, 2>{0, 3}) == Words{8});
  CHECK(queue.read<uint32_t>(program.variable("counter")) == 8);
}

TEST_CASE_METHOD(Rig, "A static variable that host code mentions has one copy") {
  const cp::Program program = build({source(R"(
    static CP_VARIABLE uint32_t hidden;
    static CP_CONSTANT uint32_t factor = 1;
    void* host_code(int which) { return which ? &hidden : &factor; }
    CP_KERNEL void k(uint32_t* out) { *out = hidden * factor; })")});
  CHECK(program.variables(device).size() == 2);
  queue.write(program.variable("hidden"), 5U);
  queue.write(program.variable("factor"), 3U);
  CHECK(run(program.kernel("k"), 1, {}) == Words{15});
}

TEST_CASE_METHOD(Rig, "An initial value may point into another variable", "[language]") {
  const cp::Image image = GENERATE(opencl_c(R"(
    global uint table[4] = {10, 20, 30, 40};
    global uint* global cursor = &table[2];
    constant uint fixed[3] = {5, 6, 7};
    constant uint* constant ends[2] = {&fixed[2], &fixed[1]};
    kernel void k(global uint* out) { out[2] = *ends[out[2]]; out[0] = *cursor; out[1] = cursor - table; })"),
                                   source(R"(
    CP_VARIABLE uint32_t table[4] = {10, 20, 30, 40};
    CP_VARIABLE uint32_t* cursor = &table[2];
    struct Span { uint32_t size; const char* text; };
    CP_CONSTANT Span span = {1, &"\5\6\7"[2]};
    CP_KERNEL void k(uint32_t* out) { out[0] = *cursor; out[1] = cursor - table; out[2] = *span.text; })"));
  CHECK(run(build({image}).kernel("k"), 3, {}) == Words{30, 2, 7});
}

TEST_CASE_METHOD(Rig, "What cannot become a module for the driver is refused") {
  CHECK_FAILS(build({source("CP_EXTERN_VARIABLE int x; CP_VARIABLE int* p = &x;")}),
              CP_RESULT_ERROR_UNSUPPORTED, "initialiser");
  CHECK_FAILS(build({source("CP_KERNEL void cp_bind_variables() {}")}), CP_RESULT_ERROR_INVALID_IMAGE,
              "libcp's own");
  CHECK_FAILS(build({source("CP_KERNEL void k() {}")}, {"-g"}), CP_RESULT_ERROR_UNSUPPORTED, "-g");
  CHECK_FAILS(
      build({opencl_c("kernel void k(global int* p) { if (*p) __builtin_trap(); barrier(3); *p = 1; }")}),
      CP_RESULT_ERROR_UNSUPPORTED, "can trap");
  for (const char* option : {"-ffast-math", "-Ofast", "-cl-nonsense", "-cl-single-precision-constant"})
    CHECK_FAILS(build({assembled(scaled)}, {option}), CP_RESULT_ERROR_UNSUPPORTED, option);
  const std::string shader =
      tool_output("spirv-as", "OpCapability Shader\nOpMemoryModel Logical GLSL450", {});
  CHECK_FAILS(build({cp::Image::from_code(shader, "shader.spv")}), CP_RESULT_ERROR_INVALID_IMAGE,
              "shader.spv");
  CHECK_FAILS(build({cp::Image::from_code(shader.substr(0, 30), "cut.spv")}), CP_RESULT_ERROR_INVALID_IMAGE,
              "cut.spv");
}

TEST_CASE_METHOD(Rig, "OpenCL C keeps its own barriers around volatile local memory", "[language]") {
  const cp::Image image = opencl_c(R"(
    kernel void k(global uint* out) {
      volatile local uint cells[4];
      const uint t = get_local_id(0);
      cells[t] = t;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (t < 2) cells[t] += cells[t + 2];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[t] = cells[3 - t];
    })");
  CHECK(run(build({image}).kernel("k"), 4, {1, 4}) == Words{3, 2, 4, 2});
}

TEST_CASE_METHOD(Rig, "The global size is the count of blocks times their size", "[language]") {
  const cp::Image image = GENERATE(opencl_c(R"(
    kernel void k(global uint* out) { *out = get_global_size(1) + (get_num_groups(0) - 1); })"),
                                   assembled(reads_global_size));
  CHECK(run(build({image}).kernel("k"), 1, {{1, 3}, {1, 5}}) == Words{15});
}

TEST_CASE_METHOD(Rig, "A build that has nothing to report has an empty log", "[language]") {
  const cp::Program program =
      build({opencl_c("kernel void k(global uint* out) { out[get_global_id(0)] = 1; }")});
  CHECK(std::string(program.build_info(device).log).empty());
}
