// What a build gives, loading it again, and offline devices.
#include "harness/builds.hpp"

using namespace conformance;

namespace {

Need bundles() { return {builds(CP_FORMAT_BUNDLE), "bundles"}; }

Program built_offline(cp_image_handle_t image, const Request& request = {},
                      cp_device_handle_t on = offline_device()) {
  Program program = make_program({image}, make_context({on}));
  ok(build(program, request));
  return program;
}

// An offline device of this adapter whose code the first device cannot run.
cp_device_handle_t other_architecture() {
  for (const char* target : {"sm_100a", "sm_90a", "gfx942", "gfx1100", "pvc", "acm-g10"}) {
    cp_device_handle_t found = nullptr;
    if (std::string_view(target).starts_with(text(CP_DEVICE_STRING_TARGET))) continue;
    if (cpGetOfflineDevice(target, &found) != CP_RESULT_SUCCESS) continue;
    if (text(CP_DEVICE_STRING_ADAPTER, found) == text(CP_DEVICE_STRING_ADAPTER)) return found;
  }
  return nullptr;
}

std::string load_policy() { return "add:0=" + some_flag(CP_ACCESS_KIND_LOAD); }

}  // namespace

TEST_CASE("A binary loads into a new program", "[output]") {
  NEEDS(CP_FEATURE_REFLECTION);
  const std::string binary = output(basic_program(), CP_OUTPUT_BINARY);
  const Program loaded = built(make_image(binary, CP_FORMAT_BINARY));
  check_adds(get_kernel(loaded, "add"));
  CHECK(listed(cpProgramListKernels, loaded, device()).size() == 2);
  fails(build(make_program({make_image(binary.substr(0, binary.size() / 2), CP_FORMAT_BINARY)})),
        CP_RESULT_ERROR_INVALID_IMAGE);
}

TEST_CASE("Lowered code builds again, and without a policy stays byte for byte", "[output][policy]") {
  NEEDS(CP_FEATURE_REFLECTION, policies());
  const std::string lowered = output(basic_program(), CP_OUTPUT_LOWERED);
  const Program again = built(make_image(lowered));
  check_adds(get_kernel(again, "add"));
  same(output(again, CP_OUTPUT_LOWERED), lowered);
  CHECK(report(again).empty());
  CHECK(output(again, CP_OUTPUT_UNMATCHED_POLICIES).empty());
}

TEST_CASE("The disassembly shows the kernels", "[output][no-results]") {
  NEEDS(CP_FEATURE_REFLECTION, source());
  const void* data = nullptr;
  size_t size = 0;
  const cp_result_t result = cpProgramGetOutput(basic_program(), device(), CP_OUTPUT_ASSEMBLY, &data, &size);
  NEEDS({result != CP_RESULT_ERROR_UNAVAILABLE, "a disassembler"});
  CHECK_THAT(output(basic_program(), CP_OUTPUT_ASSEMBLY), contains("number"));
}

TEST_CASE("A bundle loads, alone or joined to another", "[output]") {
  NEEDS(CP_FEATURE_REFLECTION, bundles());
  const std::string bundle = output(basic_program(), CP_OUTPUT_BUNDLE);
  for (const std::string& bytes : {bundle, bundle + bundle}) {
    const Program loaded = built(make_image(bytes));
    check_adds(get_kernel(loaded, "add"));
    same(output(loaded, CP_OUTPUT_BINARY), output(basic_program(), CP_OUTPUT_BINARY));
  }
}

TEST_CASE("A damaged bundle is refused", "[output][no-results]") {
  NEEDS(CP_FEATURE_REFLECTION, bundles());
  const std::string bundle = output(basic_program(), CP_OUTPUT_BUNDLE);
  Strings damaged{bundle.substr(0, 9), bundle.substr(0, bundle.size() - 1), bundle + "junk"};
  for (const size_t at : {size_t{17}, bundle.size() / 2, bundle.size() - 1})
    damaged.emplace_back(bundle)[at] ^= 0x40;
  for (const std::string& bytes : damaged) {
    fails(build(make_program({make_image(bytes, CP_FORMAT_AUTO, "damaged.cpb")})),
          CP_RESULT_ERROR_INVALID_IMAGE, {"damaged.cpb"});
  }
}

TEST_CASE("A bundle keeps its report and variants", "[output][policy]") {
  NEEDS(CP_FEATURE_REFLECTION, CP_FEATURE_VARIANTS, policies(), bundles());
  const Program original = built(
      basic_image(),
      {.policies = {load_policy()}, .variants = {{"stores", {"add:1=" + some_flag(CP_ACCESS_KIND_STORE)}}}});
  const Program loaded = built(make_image(output(original, CP_OUTPUT_BUNDLE)));
  CHECK_FALSE(report(loaded).empty());
  CHECK(report(loaded).size() == report(original).size());
  CHECK(output(loaded, CP_OUTPUT_REPORT) == output(original, CP_OUTPUT_REPORT));
  check_adds(get_variant(get_kernel(loaded, "add"), "stores"));
}

TEST_CASE("A policy on a bundle rebuilds it, and one on a binary is refused", "[output][policy]") {
  NEEDS(CP_FEATURE_REFLECTION, policies(), bundles());
  const std::string policy = load_policy();
  const Image bundle = make_image(output(basic_program(), CP_OUTPUT_BUNDLE));
  for (const Request& request :
       {Request{.policies = {policy}}, Request{.files = {{"tuned", policy.c_str()}}}}) {
    const Program rebuilt = built(bundle, request);
    REQUIRE_FALSE(report(rebuilt).empty());
    CHECK(report(rebuilt)[0].outcome == CP_OUTCOME_APPLIED);
    check_adds(get_kernel(rebuilt, "add"));
  }
  const Program binary = built(make_image(output(basic_program(), CP_OUTPUT_BINARY), CP_FORMAT_BINARY));
  CHECK(listed(cpProgramListOperands, binary, device()).empty());
  fails(build(binary, {.policies = {policy}}), CP_RESULT_ERROR_UNSUPPORTED, {"binary"});
}

TEST_CASE("An unknown target is not found", "[offline][no-results]") {
  cp_device_handle_t found = nullptr;
  fails(cpGetOfflineDevice("abacus", &found), CP_RESULT_ERROR_NOT_FOUND, {"abacus"});
}

TEST_CASE("An offline device describes its target, and mixes with no real one", "[offline][no-results]") {
  NEEDS(offline());
  cp_device_handle_t target = offline_device();
  CHECK(target == offline_device());
  CHECK(property(CP_DEVICE_PROPERTY_OFFLINE, target) == 1);
  CHECK(property(CP_DEVICE_PROPERTY_TYPE, target) == property(CP_DEVICE_PROPERTY_TYPE));
  CHECK(text(CP_DEVICE_STRING_TARGET, target) == text(CP_DEVICE_STRING_TARGET));
  CHECK_FALSE(has(CP_FEATURE_EXECUTION, target));
  uint64_t value = 0;
  fails(cpDeviceGetProperty(target, CP_DEVICE_PROPERTY_MEMORY_BYTES, &value), CP_RESULT_ERROR_UNSUPPORTED,
        {"offline"});
  const Devices mixed{device(), target};
  Context made;
  fails(cpContextCreate(2, mixed.data(), made.out()), CP_RESULT_ERROR_INVALID_ARGUMENT, {"offline"});
}

TEST_CASE("What an offline device builds, the real one runs", "[offline][output][policy]") {
  NEEDS(CP_FEATURE_REFLECTION, offline(), policies(), bundles());
  const Program program = built_offline(basic_image(), {.policies = {load_policy()}});
  CHECK_FALSE(report(program, offline_device()).empty());
  for (const cp_output_t form : {CP_OUTPUT_BINARY, CP_OUTPUT_BUNDLE}) {
    check_adds(get_kernel(built(make_image(output(program, form, offline_device()))), "add"));
  }
}

TEST_CASE("An offline build leaves an extern variable for the load to bind", "[offline][variable]") {
  NEEDS(CP_FEATURE_HOST_VARIABLES, CP_FEATURE_REFLECTION, offline(), source(), bundles());
  const Program program = built_offline(source_image(R"(
    CP_EXTERN_VARIABLE uint32_t later;
    CP_VARIABLE uint32_t own = 1;
    CP_KERNEL void sum(CP_GLOBAL uint32_t* out) { *out = later + own; })"));
  const cp_variable_info_t own = variable_info(get_variable(program, "own"), offline_device());
  CHECK(own.size == 4);
  CHECK(own.address == nullptr);

  static uint32_t later = 41;
  const Image bundle = make_image(output(program, CP_OUTPUT_BUNDLE, offline_device()));
  fails(build(make_program({bundle})), CP_RESULT_ERROR_BUILD_FAILED, {"later"});
  ok(register_variable(bundle, "later", CP_VARIABLE_KIND_HOST, &later, sizeof later));
  CHECK(result_of(get_kernel(built(bundle), "sum")) == 42);
}

TEST_CASE("Code for another architecture is named, and a good image then runs", "[offline][output]") {
  cp_device_handle_t other = other_architecture();
  NEEDS(CP_FEATURE_REFLECTION, source(), bundles(), {other != nullptr, "a second target"});
  const Program foreign = built_offline(basic_image(), {}, other);
  const std::string target = text(CP_DEVICE_STRING_TARGET, other);
  for (const cp_output_t form : {CP_OUTPUT_BINARY, CP_OUTPUT_BUNDLE}) {
    fails(build(make_program({make_image(output(foreign, form, other))})), CP_RESULT_ERROR_INVALID_IMAGE,
          {label(device()), target.substr(0, target.size() - target.ends_with('a'))});
  }
  const std::string both =
      output(foreign, CP_OUTPUT_BUNDLE, other) + output(basic_program(), CP_OUTPUT_BUNDLE);
  check_adds(get_kernel(built(make_image(both)), "add"));
}
