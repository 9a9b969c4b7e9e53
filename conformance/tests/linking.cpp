// Programs of several images, separate compiling and linking, and imported variables.
#include <algorithm>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

Image definition() { return source_image("CP_VARIABLE uint32_t x = 5;", "definition.cu"); }

Image user() {
  return source_image(R"(
    CP_EXTERN_VARIABLE uint32_t x;
    CP_KERNEL void bump(CP_GLOBAL uint32_t* out) { *out = ++x; })",
                      "user.cu");
}

Image callee() {
  return source_image("CP_DEVICE uint32_t scaled(uint32_t v) { return v * V; }", "callee.cu");
}

Image caller() {
  return source_image(R"(
    CP_DEVICE uint32_t scaled(uint32_t v);
    CP_KERNEL void value(CP_GLOBAL uint32_t* out) { *out = scaled(V); })",
                      "caller.cu");
}

Program compiled(cp_image_handle_t image, const Request& request = {}) {
  Program program = make_program({image});
  ok(submit(cpProgramCompile, program, {request}));
  return program;
}

Program combined(const std::vector<cp_program_handle_t>& parts) {
  Program whole;
  ok(cpProgramCombine(context(), parts.size(), parts.data(), whole.out()));
  return whole;
}

}  // namespace

TEST_CASE("A function crosses images", "[link]") {
  NEEDS(CP_FEATURE_LINKING, source());
  const Program program = make_program({caller(), callee()});
  ok(build(program, {.options = {"-DV=3"}}));
  CHECK(result_of(get_kernel(program, "value")) == 9);
}

TEST_CASE("A variable crosses images, in either order", "[link][variable]") {
  NEEDS(CP_FEATURE_LINKING, CP_FEATURE_VARIABLES, source());
  static uint32_t key = 77;
  const Image defines = definition();
  const Image declares = user();
  for (const Image* image : {&defines, &declares}) {
    ok(register_variable(*image, "x", CP_VARIABLE_KIND_DEVICE, &key, sizeof key));
  }
  for (const auto& images : {std::vector{defines.get(), declares.get()}, {declares.get(), defines.get()}}) {
    const Program program = make_program(images);
    ok(build(program));
    const Variable x = get_variable(program, "x");
    CHECK(result_of(get_kernel(program, "bump")) == 6);
    CHECK(read_word(x) == 6);
    CHECK(variable_info(x).kind == CP_VARIABLE_KIND_DEVICE);
    CHECK(variable_info(x).memory == CP_MEMORY_KIND_DEVICE);
    CHECK(key == 77);
  }
}

TEST_CASE("A symbol that is missing or defined twice is named", "[link][no-results]") {
  NEEDS(CP_FEATURE_LINKING, source());
  const Request request{.options = {"-DV=3"}};
  fails(build(make_program({caller()}), request), CP_RESULT_ERROR_BUILD_FAILED, {"scaled"});
  fails(build(make_program({caller(), callee(), callee()}), request), CP_RESULT_ERROR_BUILD_FAILED,
        {"scaled"});
  fails(
      build(make_program({source_image("CP_EXTERN_VARIABLE int orphan; CP_KERNEL void k() { ++orphan; }")})),
      CP_RESULT_ERROR_BUILD_FAILED, {"orphan"});
}

TEST_CASE("Parts are compiled with their own options, and linked", "[link]") {
  NEEDS(CP_FEATURE_LINKING, CP_FEATURE_REFLECTION, source());
  const Program first = compiled(caller(), {.options = {"-DV=3"}});
  CHECK(build_info(first).state == CP_BUILD_STATE_COMPILED);
  Kernel early;
  fails(cpProgramGetKernel(first, "value", early.out()), CP_RESULT_ERROR_NOT_BUILT);
  for (const uint32_t factor : {3, 4}) {
    const Program whole =
        combined({first, compiled(callee(), {.options = {"-DV=" + std::to_string(factor)}})});
    ok(cpProgramLink(whole, 0, nullptr));
    CHECK(build_info(whole).state == CP_BUILD_STATE_BUILT);
    CHECK(result_of(get_kernel(whole, "value"), devices().size() - 1) == 3 * factor);
  }
}

TEST_CASE("Only what was compiled can be linked", "[link][no-results]") {
  NEEDS(CP_FEATURE_LINKING, source());
  const Program raw = make_program({basic_image()});
  fails(cpProgramLink(raw, 0, nullptr), CP_RESULT_ERROR_NOT_BUILT, {label(device())});
  ok(cpProgramCompile(raw, 0, nullptr));
  ok(cpProgramLink(raw, 0, nullptr));
  Program whole;
  cp_program_handle_t part = raw;
  fails(cpProgramCombine(context(), 0, nullptr, whole.out()), CP_RESULT_ERROR_INVALID_ARGUMENT);
  fails(cpProgramCombine(make_context({device()}), 1, &part, whole.out()), CP_RESULT_ERROR_INVALID_HANDLE,
        {"context"});
}

TEST_CASE("Compiling and linking take device lists", "[link][device-list]") {
  NEEDS(CP_FEATURE_LINKING, CP_FEATURE_DEVICE_LISTS, several(2), source());
  const Program program = compiled(basic_image(), {.devices = {device(1)}});
  fails(submit(cpProgramLink, program, {{.devices = {device(0), device(1)}}}), CP_RESULT_ERROR_NOT_BUILT,
        {label(device(0))});
  check_adds(get_kernel(program, "add"), 1);
}

TEST_CASE("Policies of the compile and of the link both take effect", "[link][policy]") {
  NEEDS(CP_FEATURE_LINKING, policies());
  const Program program = compiled(basic_image(), {.policies = {"add:0=" + some_flag(CP_ACCESS_KIND_LOAD)}});
  ok(submit(cpProgramLink, program, {{.policies = {"add:1=" + some_flag(CP_ACCESS_KIND_STORE)}}}));
  const auto entries = report(program);
  for (const cp_access_kind_t side : {CP_ACCESS_KIND_LOAD, CP_ACCESS_KIND_STORE}) {
    CHECK(std::ranges::count(entries, side, &cp_report_entry_t::kind) > 0);
  }
  check_adds(get_kernel(program, "add"));
}

TEST_CASE("A later program imports a variable with the value that it has", "[link][variable]") {
  NEEDS(CP_FEATURE_VARIABLE_IMPORT, source());
  Program provider = built(definition());
  Variable original = get_variable(provider, "x");
  for (size_t i = 0; i < devices().size(); ++i) write_word(original, 100 * i + 10, i);
  const Program later = make_program({user()});
  ok(cpProgramImportVariables(later, provider));
  ok(build(later));
  const Kernel bump = get_kernel(later, "bump");
  for (size_t i = 0; i < devices().size(); ++i) {
    CHECK(result_of(bump, i) == 100 * i + 11);
    CHECK(read_word(original, i) == 100 * i + 11);
  }
  const cp_variable_info_t imported = variable_info(get_variable(later, "x"));
  CHECK(imported.imported);
  CHECK(imported.address == variable_info(original).address);
  CHECK_FALSE(variable_info(original).imported);

  original.reset();
  provider.reset();
  CHECK(result_of(bump) == 12);
}

TEST_CASE("An import needs a built provider of the same context, and no cycle",
          "[link][variable][no-results]") {
  NEEDS(CP_FEATURE_VARIABLE_IMPORT, source());
  const Program provider = make_program({definition()});
  const Program later = make_program({user()});
  fails(cpProgramImportVariables(later, later), CP_RESULT_ERROR_INVALID_ARGUMENT);
  fails(cpProgramImportVariables(later, make_program({definition()}, make_context({device()}))),
        CP_RESULT_ERROR_INVALID_HANDLE, {"context"});
  ok(cpProgramImportVariables(later, provider));
  fails(cpProgramImportVariables(provider, later), CP_RESULT_ERROR_INVALID_ARGUMENT);
  fails(build(later), CP_RESULT_ERROR_BUILD_FAILED, {"'x'", label(device())});
  ok(build(provider));
  ok(build(later));
}
