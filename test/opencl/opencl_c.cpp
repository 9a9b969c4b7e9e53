// OpenCL C and binaries, which every driver takes, with SPIR-V or without.
#include "build/bundle.hpp"
#include "rig.hpp"

namespace {

constexpr const char* kinds = R"(
  constant uint table[3] = {10, 20, 30};
  kernel __attribute__((reqd_work_group_size(4, 1, 1)))
  void kinds(global uint* out, constant uint* in, uchar small, uint4 lanes, double real) {
    local uint sum;
    if (get_local_id(0) == 0) sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&sum, in[get_local_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) vstore4((uint4)(sum, table[small], lanes.w * FACTOR, (uint)sqrt(real)), 0, out);
  })";

void check_kinds(const Rig& rig, const cp::Program& program) {
  const cp::Buffer<uint32_t> in(rig.context, 4);
  rig.queue.write(in, {1, 2, 3, 4});
  const std::array<uint32_t, 4> lanes{0, 0, 0, 7};
  const cp::Kernel kernel = program.kernel("kinds");
  CHECK(rig.run(kernel, 4, {1, 4}, in, uint8_t{2}, lanes, 81.0) == Words{10, 30, 21, 9});
  CHECK_FAILS(rig.run(kernel, 4, {1, 2}, in, uint8_t{2}, lanes, 81.0), CP_RESULT_ERROR_INVALID_LAUNCH,
              "kinds");

  const cp_kernel_info_t info = program.kernels(rig.device).at(0);
  std::string parameters;
  for (uint32_t i = 0; i < info.parameter_count; ++i)
    parameters += info.parameters[i].name + (':' + std::to_string(info.parameters[i].size)) + ' ';
  CHECK(parameters == "out:8 in:8 small:1 lanes:16 real:8 ");
}

}  // namespace

TEST_CASE_METHOD(Rig, "OpenCL C runs, and so do its binary and bundle", "[any-driver]") {
  const cp::Program program = build({opencl_c(kinds)}, {"-DFACTOR=3", "-cl-mad-enable"});
  check_kinds(*this, program);
  for (const cp_output_t form : {CP_OUTPUT_BINARY, CP_OUTPUT_BUNDLE})
    check_kinds(*this, build({cp::Image::from_code(program.output(device, form), "built")}));
}

TEST_CASE_METHOD(Rig, "A bundle outlives the version of its driver", "[any-driver]") {
  const cp::Program program = build({opencl_c(kinds)}, {"-DFACTOR=3"});
  cp::build::Artifact entry = cp::build::read_bundle(program.output(device, CP_OUTPUT_BUNDLE), "built").at(0);
  entry.job.target = entry.target = "an-earlier-driver";
  entry.binary = "what only that driver reads";
  const auto rebuilt = [&] {
    return build({cp::Image::from_code(cp::build::write_bundle(entry), "earlier")});
  };
  check_kinds(*this, rebuilt());

  SECTION("even one that took no SPIR-V") {
    entry.job.units = {
        {"test.cl", CP_FORMAT_OPENCL_C, std::string("-cl-kernel-arg-info -DFACTOR=3") + '\0' + kinds}};
    check_kinds(*this, rebuilt());
  }
  SECTION("but not with another adapter's IR") {
    entry.job.units = {{"test.cu", CP_FORMAT_LLVM_IR, "\ntarget triple = \"amdgcn-amd-amdhsa\"\n"}};
    CHECK_FAILS(rebuilt(), CP_RESULT_ERROR_INVALID_IMAGE, "built for an-earlier-driver");
  }
}

TEST_CASE_METHOD(Rig, "OpenCL C links, and its errors name the file", "[any-driver]") {
  const cp::Image caller =
      opencl_c("uint twice(uint); kernel void k(global uint* out) { *out = twice(21); }");
  CHECK(run(build({caller, opencl_c("uint twice(uint v) { return 2 * v; }", "twice.cl")}).kernel("k"), 1,
            {}) == Words{42});
  CHECK_FAILS(build({caller}), CP_RESULT_ERROR_BUILD_FAILED, "twice");
  CHECK_FAILS(build({opencl_c("\nkernel void k() { nonsense; }", "wrong.cl")}), CP_RESULT_ERROR_BUILD_FAILED,
              "wrong.cl:2");
}

TEST_CASE_METHOD(Rig, "What OpenCL cannot pass or control is refused", "[any-driver]") {
  CHECK_FAILS(build({opencl_c("kernel void k(read_only image2d_t picture) {}")}), CP_RESULT_ERROR_UNSUPPORTED,
              "'k'");
  const cp::Program program(context, opencl_c("kernel void k(global uint* out) { *out = 1; }"));
  CHECK_FAILS(program.build({.policies = {"k:0=stream"}}), CP_RESULT_ERROR_UNSUPPORTED, "POLICIES");
  CHECK_FAILS(build({cp::Image::from_code("not a binary at all", "junk", CP_FORMAT_BINARY)}),
              CP_RESULT_ERROR_INVALID_IMAGE, "junk");
}

TEST_CASE_METHOD(Rig, "Without SPIR-V, source and structs by value are refused", "[.no-spirv]") {
  CHECK_FALSE(device.has(CP_FEATURE_VARIABLES));
  CHECK_FAILS(build({source("CP_KERNEL void k() {}")}), CP_RESULT_ERROR_UNSUPPORTED, "CP_FORMAT_SOURCE");
  CHECK_FAILS(build({opencl_c("typedef struct { int a; } Pair; kernel void k(Pair p) {}")}),
              CP_RESULT_ERROR_UNSUPPORTED, "Pair");
}
