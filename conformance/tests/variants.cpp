// Variants and policy files.
#include <cctype>
#include <set>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

std::string load_rule() { return "add:0=" + some_flag(CP_ACCESS_KIND_LOAD); }
std::string store_rule() { return "add:1=" + some_flag(CP_ACCESS_KIND_STORE); }

// Each reported operand of `add`, after the name of its variant.
std::set<std::string> reported(cp_program_handle_t program) {
  std::set<std::string> found;
  for (const auto& entry : report(program)) found.insert(entry.variant + (':' + std::string(entry.operand)));
  return found;
}

}  // namespace

TEST_CASE("Variants lay their policies over the build's own", "[policy][variant]") {
  NEEDS(CP_FEATURE_VARIANTS, CP_FEATURE_REFLECTION, policies());
  const Program program =
      built(basic_image(),
            {.policies = {load_rule()}, .variants = {{"both", {store_rule()}}, {"bare", {"add:0=none"}}}});
  CHECK(reported(program) == std::set<std::string>{":0", "both:0", "both:1"});
  std::set<std::string> kernels;
  for (const auto& info : listed(cpProgramListKernels, program, device())) {
    kernels.insert(info.name + ('/' + std::string(info.variant)));
  }
  CHECK(kernels == std::set<std::string>{"add/", "add/both", "add/bare", "number/"});

  const Kernel add = get_kernel(program, "add");
  check_adds(add);
  for (const char* name : {"both", "bare"}) check_adds(get_variant(add, name));
  Kernel none;
  fails(cpKernelGetVariant(add, "absent", none.out()), CP_RESULT_ERROR_NOT_FOUND, {"absent"});
  fails(cpKernelGetVariant(get_kernel(program, "number"), "both", none.out()), CP_RESULT_ERROR_NOT_FOUND,
        {"both"});
}

TEST_CASE("A kernel is described by any name that finds it", "[kernel]") {
  NEEDS(CP_FEATURE_REFLECTION, source());
  const Program program = built(R"(
    namespace tools { __global__ void fill(int* out, short value) { *out = value; } }
    __global__ void twin(int* out) { *out = 1; }
    __global__ void twin(float* out) { *out = 2; })");
  cp_kernel_info_t info{};
  for (const char* name : {"tools::fill", "fill", "fi*", "tools::fill(int*, short)"}) {
    CAPTURE(name);
    cp_kernel_info_t by_handle{};
    ok(cpKernelGetInfo(get_kernel(program, name), device(), &by_handle));
    ok(cpProgramDescribeKernel(program, device(), name, &info));
    CHECK(std::string(by_handle.symbol) == info.symbol);
    REQUIRE(by_handle.parameter_count == 2);
    CHECK(by_handle.parameters[1].size == 2);
    CHECK(std::string(info.name) == "tools::fill");
    REQUIRE(info.parameter_count == 2);
    CHECK(info.parameters[1].size == 2);
  }
  fails(cpProgramDescribeKernel(program, device(), "twin", &info), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {"several"});
  fails(cpProgramDescribeKernel(program, device(), "tools::fil", &info), CP_RESULT_ERROR_NOT_FOUND,
        {"tools::fill"});
}

TEST_CASE("Variants share the program's variables", "[policy][variant][variable]") {
  NEEDS(CP_FEATURE_VARIANTS, CP_FEATURE_VARIABLES, policies());
  const Program program =
      built(R"(
    CP_VARIABLE uint32_t counter = 5;
    CP_KERNEL void next(CP_GLOBAL uint32_t* out) { *out = ++counter; })",
            {.variants = {{"first", {"next:0=" + some_flag(CP_ACCESS_KIND_STORE)}},
                          {"second", {"next:@counter=" + some_flag(CP_ACCESS_KIND_LOAD)}}}});
  const Kernel next = get_kernel(program, "next");
  CHECK(result_of(get_variant(next, "first")) == 6);
  CHECK(result_of(get_variant(next, "second")) == 7);
  CHECK(result_of(next) == 8);
  CHECK(read_word(get_variable(program, "counter")) == 8);
}

TEST_CASE("A variant needs a distinct identifier and a policy", "[policy][variant][no-results]") {
  NEEDS(CP_FEATURE_VARIANTS, policies());
  const Program program = make_program({basic_image()});
  const Request::Variant twin{"twin", {load_rule()}};
  for (const auto& variants : {std::vector<Request::Variant>{{"no good", {load_rule()}}},
                               {{"", {load_rule()}}},
                               {{"hollow", {}}},
                               {twin, twin}}) {
    INFO(variants[0].name);
    fails(build(program, {.variants = variants}), CP_RESULT_ERROR_INVALID_POLICY,
          {"variant", variants[0].name});
  }
}

TEST_CASE("A policy file's lines for other kernels and targets are passed over", "[policy][policy-file]") {
  NEEDS(CP_FEATURE_REFLECTION, policies());
  const Scratch folder;
  std::string flag = some_flag(CP_ACCESS_KIND_LOAD);
  for (char& letter : flag) letter = static_cast<char>(std::toupper(letter));
  const std::string path = folder.write(
      "tuned.policy", "\xEF\xBB\xBF# tuned\r\n\r\nelsewhere:0=keep\r\n  " + text(CP_DEVICE_STRING_TARGET) +
                          " add:0 = " + flag + "  # why\r\nsm_999 " + store_rule() + "\r\n");
  const Program program = built(basic_image(), {.files = {{path.c_str()}}});
  CHECK(reported(program) == std::set<std::string>{":0"});
  CHECK_THAT(output(program, CP_OUTPUT_UNMATCHED_POLICIES),
             contains("tuned.policy:3") && contains("elsewhere"));
  check_adds(get_kernel(program, "add"));
}

TEST_CASE("A mistake in a policy file gets its line", "[policy][policy-file][no-results]") {
  NEEDS(policies());
  const Scratch folder;
  const Program program = make_program({basic_image()});
  fails(build(program, {.files = {{"given", "# first\nadd:0=kepe\n"}}}), CP_RESULT_ERROR_INVALID_POLICY,
        {"given:2", "kepe", "keep"});
  const std::string missing = folder.path() + "/missing.policy";
  fails(build(program, {.files = {{missing.c_str()}}}), CP_RESULT_ERROR_SYSTEM, {missing});
}

TEST_CASE("CP_POLICY_FILE tunes a program that does not opt out", "[policy][policy-file]") {
  NEEDS(policies());
  const Scratch folder;
  const Setting setting("CP_POLICY_FILE", folder.write("deployed.policy", load_rule()));
  const Program tuned = built(basic_image(), {.policies = {store_rule()}});
  CHECK(reported(tuned) == std::set<std::string>{":0", ":1"});
  check_adds(get_kernel(tuned, "add"));
  CHECK(reported(built(basic_image(), {.flags = CP_BUILD_IGNORE_POLICY_ENVIRONMENT})).empty());
}
