// What comes with SPIR-V and OpenCL C: specialization constants, local-memory arguments and a global offset.
#include <algorithm>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

constexpr const char* specialized = R"(
  CP_KERNEL void value(CP_GLOBAL uint32_t* out) {
    const uint32_t sum = cp_specialization_constant(1, 5u) + (cp_specialization_constant(2, 0ul) >> 32);
    *out = cp_specialization_constant(3, false) ? sum * cp_specialization_constant(4, 2.0f) : sum;
  })";

constexpr const char* staged = R"(
  kernel void swap_halves(global uint* data, local uint* low, uint half_count, local uint* high) {
    const size_t i = get_local_id(0);
    low[i] = data[i];
    high[i] = data[half_count + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = high[half_count - 1 - i];
    data[half_count + i] = low[half_count - 1 - i];
  })";

constexpr uint32_t seven = 7;
constexpr uint32_t nine = 9;

uint32_t value_of(cp_program_handle_t program, size_t device_index = 0) {
  return result_of(get_kernel(program, "value"), device_index);
}

Need opencl_c() { return {builds(CP_FORMAT_OPENCL_C), "OpenCL C"}; }

}  // namespace

TEST_CASE("A specialization constant has its default everywhere", "[language]") {
  NEEDS(source());
  CHECK(value_of(shared_program(specialized)) == 5);
}

TEST_CASE("A build gives specialization constants their values", "[build]") {
  NEEDS(CP_FEATURE_SPECIALIZATION, source());
  const uint64_t wide = uint64_t{3} << 32;
  const bool scaled = true;
  const float factor = 10;
  CHECK(value_of(built(specialized, {.constants = {{1, &seven, 4}}})) == 7);
  CHECK(value_of(built(specialized, {.constants = {{2, &wide, 8}, {3, &scaled, 1}, {4, &factor, 4}}})) == 80);
}

TEST_CASE("Each device has its own specialization constants", "[build][device-list]") {
  NEEDS(CP_FEATURE_SPECIALIZATION, CP_FEATURE_DEVICE_LISTS, several(2), source());
  const Program program = make_program({source_image(specialized)});
  ok(submit(cpProgramBuild, program,
            {{.devices = {device(0)}, .constants = {{1, &seven, 4}}},
             {.devices = {device(1)}, .constants = {{1, &nine, 4}}}}));
  CHECK(Words{value_of(program, 0), value_of(program, 1)} == Words{7, 9});
}

TEST_CASE("Outputs keep specialization constants, and all but a binary take new ones", "[output]") {
  NEEDS(CP_FEATURE_SPECIALIZATION, CP_FEATURE_REFLECTION, source(), {builds(CP_FORMAT_BUNDLE), "bundles"});
  const Program original = built(specialized, {.constants = {{1, &seven, 4}}});
  const Request again{.constants = {{1, &nine, 4}}};
  for (const cp_output_t form : {CP_OUTPUT_BUNDLE, CP_OUTPUT_LOWERED}) {
    const Image image = make_image(output(original, form));
    CHECK(value_of(built(image)) == 7);
    CHECK(value_of(built(image, again)) == 9);
  }
  fails(build(make_program({make_image(output(original, CP_OUTPUT_BINARY), CP_FORMAT_BINARY)}), again),
        CP_RESULT_ERROR_UNSUPPORTED, {"binary"});
}

TEST_CASE("A specialization constant that does not fit the program is refused", "[build][no-results]") {
  NEEDS(CP_FEATURE_SPECIALIZATION, source());
  const Program program = make_program({source_image(specialized)});
  fails(build(program, {.constants = {{77, &seven, 4}}}), CP_RESULT_ERROR_NOT_FOUND, {"77"});
  fails(build(program, {.constants = {{2, &seven, 4}}}), CP_RESULT_ERROR_INVALID_ARGUMENT, {"8", "4"});
  fails(build(program, {.constants = {{1, &seven, 4}, {1, &nine, 4}}}), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {"twice"});
}

TEST_CASE("A NULL argument with a size is shared memory", "[launch]") {
  NEEDS(CP_FEATURE_LOCAL_ARGUMENTS, opencl_c());
  const Kernel kernel = get_kernel(built(make_image(staged, CP_FORMAT_OPENCL_C)), "swap_halves");
  const uint32_t half = 48;
  Words values = random_words(size_t{2} * half);
  const Buffer data(values);
  void* const pointer = data.at();
  const auto run = [&](const void* first, const void* second, size_t bytes, bool with_sizes = true) {
    const void* const arguments[] = {first, second, &half, nullptr};
    const size_t sizes[] = {sizeof pointer, bytes, sizeof half, bytes};
    const cp_launch_desc_t desc{nullptr, {1, 1, 1}, {half, 1, 1}, 0,
                                0,       4,         arguments,    with_sizes ? sizes : nullptr};
    return cpEnqueueLaunch(queue(), kernel, &desc);
  };
  ok(run(&pointer, nullptr, half * sizeof(uint32_t)));
  std::ranges::reverse(values);
  same(data.words(), values);

  fails(run(&pointer, nullptr, 256, false), CP_RESULT_ERROR_INVALID_ARGUMENT, {"NULL"});
  const size_t most = property(CP_DEVICE_PROPERTY_MAX_SHARED_BYTES);
  for (const size_t bytes : {size_t{0}, most / 2 + 1, SIZE_MAX / 2 + 1})
    fails(run(&pointer, nullptr, bytes), CP_RESULT_ERROR_INVALID_LAUNCH, {"shared"});
  fails(run(nullptr, nullptr, 256), CP_RESULT_ERROR_INVALID_LAUNCH, {"argument 0"});
  fails(run(&pointer, &pointer, 8), CP_RESULT_ERROR_INVALID_LAUNCH, {"argument 1"});
}

TEST_CASE("A global offset moves global indices, for one launch", "[launch]") {
  NEEDS(CP_FEATURE_GLOBAL_OFFSET, source());
  const Kernel last = get_kernel(built(R"(
    CP_KERNEL void last(CP_GLOBAL uint32_t* out) {
      if (cp_block_id(0) != 1 || cp_thread_id(0) != 3) return;
      out[0] = cp_global_id(0); out[1] = cp_global_id(1); out[2] = cp_global_id(2); out[3] = cp_global_size(0);
    })"),
                                 "last");
  const Buffer out(Words(4));
  cp_launch_offset_t offset{nullptr, CP_EXTENSION_LAUNCH_OFFSET, 100, 20, 3};
  cp_launch_desc_t desc = shape(2, 4);
  desc.next = &offset;
  ok(launch(queue(), last, desc, out.at()));
  same(out.words(), {107, 20, 3, 8});
  ok(launch(queue(), last, shape(2, 4), out.at()));
  same(out.words(), {7, 0, 0, 8});
  offset.x = UINT64_MAX - 2;
  fails(launch(queue(), last, desc, out.at()), CP_RESULT_ERROR_INVALID_LAUNCH, {"offset"});
}

TEST_CASE("A global offset past 32 bits is exact, or refused", "[launch]") {
  NEEDS(CP_FEATURE_GLOBAL_OFFSET, source());
  const Kernel high = get_kernel(built(R"(
    CP_KERNEL void high(CP_GLOBAL uint32_t* out) { out[cp_thread_id(0)] = cp_global_id(0) >> 32; })"),
                                 "high");
  const Buffer out(Words(2));
  cp_launch_offset_t offset{nullptr, CP_EXTENSION_LAUNCH_OFFSET, UINT32_MAX};
  cp_launch_desc_t desc = shape(1, 2);
  desc.next = &offset;
  ok(launch(queue(), high, desc, out.at()));
  same(out.words(), {0, 1});
  offset.x = uint64_t{5} << 32;
  const cp_result_t result = launch(queue(), high, desc, out.at());
  if (result != CP_RESULT_SUCCESS) return fails(result, CP_RESULT_ERROR_INVALID_LAUNCH, {"32 bits"});
  same(out.words(), {5, 5});
}
