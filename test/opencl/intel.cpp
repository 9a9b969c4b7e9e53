// What the adapter must keep from Intel's own driver, which runs here with no GPU and executes nothing.
#include <set>

#include "rig.hpp"
#include "support/elf.hpp"

TEST_CASE_METHOD(Rig, "An offset that Intel's driver would cut to 32 bits is refused", "[.][intel]") {
  const cp::Kernel kernel =
      build({opencl_c("kernel void k(global ulong* out) { *out = get_global_id(1); }")}).kernel("k");
  const cp::Buffer<uint64_t> out(context, 1);
  cp_launch_offset_t offset{nullptr, CP_EXTENSION_LAUNCH_OFFSET, 0, UINT32_MAX};
  CHECK_NOTHROW(queue.launch(kernel, {1, 1, 0, 0, &offset}, out));
  ++offset.y;
  CHECK_FAILS(queue.launch(kernel, {1, 1, 0, 0, &offset}, out), CP_RESULT_ERROR_INVALID_LAUNCH, "32 bits");
}

TEST_CASE_METHOD(Rig, "No kernel reads the global size that Intel's driver cuts to 32 bits", "[.][intel]") {
  const cp::Program program =
      build({opencl_c("kernel void k(global ulong* out) { *out = get_global_size(0); }")});
  // The binary lists what the driver must give each kernel.
  const std::string binary(program.output(device, CP_OUTPUT_BINARY));
  CHECK(binary.find(" group_count\n") != binary.npos);
  CHECK(binary.find(" global_size\n") == binary.npos);
}

TEST_CASE_METHOD(Rig, "Intel's compiler divides exactly, unless every unit allows less", "[.][intel]") {
  // These two instructions start the sequences that round correctly.
  const auto is_exact = [&](const cp::Program& program) {
    const std::string code(program.output(device, CP_OUTPUT_ASSEMBLY));
    const bool exact = code.find("math.invm") != code.npos;
    CHECK((code.find("math.rsqtm") != code.npos) == exact);
    return exact;
  };
  const cp::Image from_source = source("CP_KERNEL void k(float* p) { p[0] = p[1] / sqrtf(p[2]); }");
  const cp::Image from_opencl_c = opencl_c("kernel void c(global float* p) { p[0] = p[1] / sqrt(p[2]); }");
  const cp::Program exact = build({from_source});
  const auto again = [&](cp_output_t form) {
    return cp::Image::from_code(exact.output(device, form), "built");
  };
  CHECK(is_exact(exact));
  CHECK(is_exact(build({again(CP_OUTPUT_LOWERED)})));
  CHECK(is_exact(build({from_opencl_c})));
  CHECK(is_exact(build({from_source}, {"--use_fast_math", "--prec-div=true"})));
  CHECK(is_exact(build({again(CP_OUTPUT_BUNDLE), from_opencl_c}, {"--use_fast_math"})));
  CHECK_FALSE(is_exact(build({from_source}, {"--use_fast_math"})));
  CHECK_FALSE(is_exact(build({from_opencl_c}, {"-cl-fast-relaxed-math"})));
}

TEST_CASE_METHOD(Rig, "Intel's compiler keeps the numbers that stand for functions", "[.][intel]") {
  const cp::Program program = build({source(R"(
    CP_DEVICE int one() { return 1; }
    CP_DEVICE int two() { return 2; }
    CP_VARIABLE int (*table[2])() = {one, two};
    struct Shape { CP_DEVICE virtual int sides() const { return 3; } };
    struct Square : Shape { CP_DEVICE int sides() const override { return 4; } };
    CP_KERNEL void k(int* p) { Shape a; Square b; p[0] = table[p[1]]() + (p[2] ? a : b).sides(); })")});
  const std::string binary(program.output(device, CP_OUTPUT_BINARY));
  const cp::Elf file(cp::Bytes(std::string_view(binary).substr(binary.find(ELFMAG)), "the binary"));
  const std::optional<cp::Bytes> variables = file.contents(".data.global");
  REQUIRE(variables);
  const std::set numbers{uint64_t{0}, variables->at<uint64_t>(0), variables->at<uint64_t>(8)};
  CHECK(numbers.size() == 3);
}

TEST_CASE_METHOD(Rig, "An allocation may be larger than the 4 GiB that an Arc GPU names", "[.][intel-arc]") {
  constexpr size_t size = size_t{5} << 30;
  const cp_memory_desc_t desc{
      .kind = GENERATE(CP_MEMORY_KIND_DEVICE, CP_MEMORY_KIND_PINNED, CP_MEMORY_KIND_MANAGED)};
  void* pointer = nullptr;
  REQUIRE(cpMemAlloc(context.get(), size, &desc, &pointer) == CP_RESULT_SUCCESS);
  CHECK(cpMemFree(context.get(), pointer) == CP_RESULT_SUCCESS);
  CHECK(cpMemAlloc(context.get(), size_t{1} << 42, &desc, &pointer) == CP_RESULT_ERROR_OUT_OF_MEMORY);
}
