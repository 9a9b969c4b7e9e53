// Builds for some of a context's devices. A, B and C are its first three.
#include "harness/builds.hpp"

using namespace conformance;

namespace {

Program value_program() {
  return make_program({source_image(R"(
    #if V == 2
    #warning the value is two
    #endif
    CP_KERNEL void value(CP_GLOBAL uint32_t* out) { *out = V; })")});
}

Request with_value(const Devices& list, const std::string& value) {
  return {.devices = list, .options = {"-DV=" + value}};
}

uint32_t value_on(cp_program_handle_t program, size_t index) {
  return result_of(get_kernel(program, "value"), index);
}

}  // namespace

TEST_CASE("A device listed twice in one descriptor is built once", "[device-list]") {
  NEEDS(CP_FEATURE_DEVICE_LISTS);
  check_adds(get_kernel(built(basic_image(), {.devices = {device(), device()}}), "add"));
}

TEST_CASE("A device in two descriptors is refused, and nothing is built", "[device-list][no-results]") {
  NEEDS(CP_FEATURE_DEVICE_LISTS, CP_FEATURE_REFLECTION);
  const Program program = make_program({basic_image()});
  const Request last{.devices = {devices().back()}};
  for (const Request& first : {Request{.devices = devices()}, Request{}}) {
    fails(submit(cpProgramBuild, program, {first, last}), CP_RESULT_ERROR_INVALID_ARGUMENT,
          {label(devices().back())});
  }
  for (cp_device_handle_t one : devices()) CHECK(build_info(program, one).state == CP_BUILD_STATE_NOT_BUILT);
}

TEST_CASE("A foreign device is refused, and nothing is built", "[device-list][no-results]") {
  NEEDS(CP_FEATURE_DEVICE_LISTS, CP_FEATURE_REFLECTION, offline_device() ? offline() : several(2));
  cp_device_handle_t foreign = devices().size() > 1 ? device(1) : offline_device();
  const Program program = make_program({basic_image()}, make_context({device()}));
  fails(build(program, {.devices = {device(), foreign}}), CP_RESULT_ERROR_INVALID_ARGUMENT, {"context"});
  CHECK(build_info(program).state == CP_BUILD_STATE_NOT_BUILT);
  cp_build_info_t info{};
  fails(cpProgramGetBuildInfo(program, foreign, &info), CP_RESULT_ERROR_INVALID_ARGUMENT, {"context"});
}

TEST_CASE("Built for A and B, a kernel runs on B first", "[device-list]") {
  NEEDS(CP_FEATURE_DEVICE_LISTS, several(2));
  const Kernel add = get_kernel(built(basic_image(), {.devices = {device(0), device(1)}}), "add");
  check_adds(add, 1);
  check_adds(add, 0);
}

TEST_CASE("Built for A, a launch on B names both", "[device-list][no-results]") {
  NEEDS(CP_FEATURE_DEVICE_LISTS, several(2));
  const Program program = built(basic_image(), {.devices = {device(0)}});
  const Kernel number = get_kernel(program, "number");
  const Buffer out(4, 1);
  fails(launch(queue(1), number, shape(1, 1), out.at()), CP_RESULT_ERROR_NOT_BUILT,
        {label(device(1)), label(device(0))});
  ok(build(program, {.devices = {device(1)}}));
  ok(launch(queue(1), number, shape(1, 1), out.at()));
}

TEST_CASE("Each device keeps its own options and log", "[device-list]") {
  NEEDS(CP_FEATURE_DEVICE_LISTS, CP_FEATURE_REFLECTION, several(3), source());
  const Program program = value_program();
  ok(build(program, with_value({device(0)}, "1")));
  ok(build(program, with_value({device(1)}, "2")));
  CHECK(value_on(program, 1) == 2);
  CHECK_THAT(build_info(program, device(1)).log, contains("the value is two"));
  CHECK_THAT(build_info(program, device(0)).log, !contains("the value is two"));
  CHECK(build_info(program, device(2)).state == CP_BUILD_STATE_NOT_BUILT);

  ok(build(program, with_value({device(1), device(2)}, "3")));
  CHECK(Words{value_on(program, 0), value_on(program, 1), value_on(program, 2)} == Words{1, 3, 3});
  CHECK(options_of(program, device(0)) == Strings{"-DV=1"});
  CHECK(options_of(program, device(1)) == Strings{"-DV=3"});
}

TEST_CASE("One call builds with several options, and a failure spares the rest", "[device-list]") {
  NEEDS(CP_FEATURE_DEVICE_LISTS, CP_FEATURE_REFLECTION, several(3), source());
  const Program program = value_program();
  fails(submit(
            cpProgramBuild, program,
            {with_value({device(2)}, "3"), with_value({device(1)}, "mistake"), with_value({device(0)}, "1")}),
        CP_RESULT_ERROR_BUILD_FAILED, {label(device(1)), "mistake"});
  CHECK(value_on(program, 0) == 1);
  CHECK(value_on(program, 2) == 3);
  CHECK(build_info(program, device(1)).state == CP_BUILD_STATE_FAILED);
  CHECK(build_info(program, device(0)).result == CP_RESULT_SUCCESS);
}

TEST_CASE("Built for B, only B has a binary, and it loads again", "[device-list]") {
  NEEDS(CP_FEATURE_DEVICE_LISTS, CP_FEATURE_REFLECTION, several(2), source());
  const Program program = value_program();
  ok(build(program, with_value({device(1)}, "3")));
  const void* data = nullptr;
  size_t size = 0;
  fails(cpProgramGetOutput(program, device(0), CP_OUTPUT_BINARY, &data, &size), CP_RESULT_ERROR_NOT_BUILT,
        {label(device(0))});
  const Image binary = make_image(output(program, CP_OUTPUT_BINARY, device(1)), CP_FORMAT_BINARY);
  CHECK(value_on(built(binary, {.devices = {device(1)}}), 1) == 3);
}

TEST_CASE("Each device keeps its own policies and report", "[device-list][policy]") {
  NEEDS(CP_FEATURE_DEVICE_LISTS, several(2), policies());
  const Program program = make_program({basic_image()});
  ok(submit(cpProgramBuild, program,
            {{.devices = {device(0)}},
             {.devices = {device(1)}, .policies = {"add:0=" + some_flag(CP_ACCESS_KIND_LOAD)}}}));
  CHECK(report(program, device(0)).empty());
  CHECK_FALSE(report(program, device(1)).empty());
  for (const size_t index : {0, 1}) check_adds(get_kernel(program, "add"), index);
}
