// Device and constant variables: one instance for each program and device.
#include <algorithm>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

constexpr const char* globals = R"(
  CP_VARIABLE uint32_t g = 5;
  CP_VARIABLE uint32_t table[8] = {10, 11, 12, 13, 14, 15, 16, 17};
  CP_CONSTANT uint32_t factors[2] = {2, 3};
  namespace ns { CP_VARIABLE uint32_t nested = 9; }
  CP_EXTERN_VARIABLE uint32_t optimised_away;
  CP_KERNEL void k(CP_GLOBAL uint32_t* out) { *out = sizeof g == 4 ? g : optimised_away; }
  CP_KERNEL void scale(CP_GLOBAL uint32_t* out) { *out = table[3] *= factors[1] + ns::nested - 9; })";

Variable variable_at(cp_program_handle_t program, const void* address, size_t* offset = nullptr) {
  Variable found;
  ok(cpProgramGetVariableAt(program, address, found.out(), offset));
  return found;
}

}  // namespace

TEST_CASE("Kernels and the host see each other's writes to variables", "[variable]") {
  NEEDS(CP_FEATURE_VARIABLES, source());
  const Program program = built(globals);
  const Variable table = get_variable(program, "table");
  const Kernel scale = get_kernel(program, "scale");
  CHECK(result_of(scale) == 39);
  write_word(table, 7, 0, 12);
  write_word(get_variable(program, "factors"), 100, 0, 4);
  CHECK(result_of(scale) == 700);

  const Buffer copy(16);
  ok(cpEnqueueReadVariable(queue(), copy.at(), table, 8, 16));
  same(copy.words(), {12, 700, 14, 15});
  ok(cpEnqueueWriteVariable(queue(), table, 16, copy.at(), 16));
  ok(cpEnqueueCopy(queue(), copy.at(), static_cast<char*>(variable_info(table).address) + 12, 16));
  same(copy.words(), {700, 12, 700, 14});
}

TEST_CASE("Each device has its own instance of a variable", "[variable][device-list]") {
  NEEDS(CP_FEATURE_VARIABLES, several(3), source());
  const Program program = built(globals);
  const Variable g = get_variable(program, "g");
  write_word(g, 11, 0);
  write_word(g, 22, 1);
  const Kernel k = get_kernel(program, "k");
  CHECK(Words{result_of(k, 0), result_of(k, 1), result_of(k, 2)} == Words{11, 22, 5});
}

TEST_CASE("A variable is only on the devices that were built", "[variable][device-list]") {
  NEEDS(CP_FEATURE_VARIABLES, CP_FEATURE_DEVICE_LISTS, several(2), source());
  const Program program = built(globals, {.devices = {device(0)}});
  const Variable g = get_variable(program, "g");
  write_word(g, 11, 0);
  uint32_t value = 0;
  cp_variable_info_t info{};
  fails(cpEnqueueReadVariable(queue(1), &value, g, 0, 4), CP_RESULT_ERROR_NOT_BUILT, {label(device(1))});
  fails(cpVariableGetInfo(g, device(1), &info), CP_RESULT_ERROR_NOT_BUILT, {label(device(1))});
  ok(build(program, {.devices = {device(1)}}));
  CHECK(read_word(g, 0) == 11);
  CHECK(read_word(g, 1) == 5);
}

TEST_CASE("Two programs each keep their own variable and kernel of one name", "[variable]") {
  NEEDS(CP_FEATURE_VARIABLES, source());
  const Program first = built(globals);
  const Program twin = built(globals);
  const Program other =
      built("CP_VARIABLE uint32_t g = 60; CP_KERNEL void k(uint32_t* out) { *out = g + 1; }");
  write_word(get_variable(first, "g"), 11);
  CHECK(result_of(get_kernel(first, "k")) == 11);
  CHECK(result_of(get_kernel(twin, "k")) == 5);
  CHECK(result_of(get_kernel(other, "k")) == 61);
}

TEST_CASE("Variables and kernels are found by host address, also after the image ends", "[variable]") {
  NEEDS(CP_FEATURE_VARIABLES, source());
  static struct {
    uint32_t table[8], factors[2], nested, stub, unused, late;
  } host;
  Image image = source_image(globals);
  ok(register_variable(image, "table", CP_VARIABLE_KIND_DEVICE, host.table, sizeof host.table));
  ok(register_variable(image, "factors", CP_VARIABLE_KIND_CONSTANT, host.factors, sizeof host.factors));
  ok(register_variable(image, "ns::nested", CP_VARIABLE_KIND_DEVICE, &host.nested, 4));
  ok(register_variable(image, "optimised_away", CP_VARIABLE_KIND_DEVICE, &host.unused, 4));
  ok(cpImageRegisterKernel(image, "k", &host.stub));
  const Program program = built(image);
  ok(register_variable(image, "g", CP_VARIABLE_KIND_DEVICE, &host.late, 4));
  image.reset();

  size_t offset = 0;
  const Variable table = variable_at(program, &host.table[7], &offset);
  CHECK(offset == 28);
  CHECK(read_word(table, 0, offset) == 17);
  CHECK(variable_info(table).host_address == host.table);
  CHECK(variable_info(variable_at(program, host.factors)).kind == CP_VARIABLE_KIND_CONSTANT);
  CHECK(read_word(variable_at(program, &host.nested)) == 9);
  CHECK(host.table[7] == 0);

  Kernel kernel;
  ok(cpProgramGetKernelAt(program, &host.stub, kernel.out()));
  CHECK(result_of(kernel) == 5);

  Variable none;
  fails(cpProgramGetVariableAt(program, &host.unused, none.out(), nullptr), CP_RESULT_ERROR_NOT_FOUND,
        {"optimised_away"});
  fails(cpProgramGetVariable(program, "optimised_away", none.out()), CP_RESULT_ERROR_NOT_FOUND,
        {"optimised_away"});
  fails(cpProgramGetVariableAt(program, &host.late, none.out(), nullptr), CP_RESULT_ERROR_NOT_FOUND);
  fails(cpProgramGetVariableAt(program, &host.stub, none.out(), nullptr), CP_RESULT_ERROR_NOT_FOUND);
  fails(cpProgramGetKernelAt(program, host.table, kernel.out()), CP_RESULT_ERROR_NOT_FOUND);
}

TEST_CASE("A build describes its variables", "[variable][no-results]") {
  NEEDS(CP_FEATURE_VARIABLES, CP_FEATURE_REFLECTION, source());
  cp_program_handle_t program = shared_program(globals);
  const auto all = listed(cpProgramListVariables, program, device());
  for (const auto& [name, size] : {std::pair{"g", 4U}, {"table", 32U}, {"factors", 8U}, {"ns::nested", 4U}}) {
    INFO(name);
    const cp_variable_info_t info = variable_info(get_variable(program, name));
    CHECK(info.name == std::string(name));
    CHECK(info.size == size);
    CHECK(info.kind == (size == 8 ? CP_VARIABLE_KIND_CONSTANT : CP_VARIABLE_KIND_DEVICE));
    CHECK(info.mechanism == CP_MECHANISM_MODULE);
    CHECK(info.address != nullptr);
    CHECK(info.host_address == nullptr);
    CHECK(std::ranges::count(all, info.address, &cp_variable_info_t::address) == 1);
  }
  const Variable mangled = get_variable(program, "_ZN2ns6nestedE");
  ok(cpVariableRetain(mangled));
  ok(cpVariableRelease(mangled));
  CHECK(variable_info(mangled).symbol == std::string("_ZN2ns6nestedE"));
}

TEST_CASE("A range that leaves a variable is refused", "[variable][no-results]") {
  NEEDS(CP_FEATURE_VARIABLES, source());
  const Variable table = get_variable(shared_program(globals), "table");
  const Buffer other(64);
  for (const auto& [offset, size] : {std::pair<size_t, size_t>{0, 33}, {29, 4}, {32, 1}, {SIZE_MAX, 2}}) {
    fails(cpEnqueueReadVariable(queue(), other.at(), table, offset, size), CP_RESULT_ERROR_OUT_OF_BOUNDS,
          {"table", "32"});
    fails(cpEnqueueWriteVariable(queue(), table, offset, other.at(), size), CP_RESULT_ERROR_OUT_OF_BOUNDS,
          {"table", "32"});
  }
  fails(cpEnqueueReadVariable(queue(), other.at(60), table, 0, 8), CP_RESULT_ERROR_OUT_OF_BOUNDS);
  ok(cpEnqueueReadVariable(queue(), nullptr, table, 32, 0));
  ok(cpEnqueueWriteVariable(queue(), table, 0, nullptr, 0));
  fails(cpEnqueueReadVariable(make_queue(make_context({device()})), other.at(), table, 0, 4),
        CP_RESULT_ERROR_INVALID_HANDLE, {"context"});
}

TEST_CASE("A registered size that differs from the image's is refused", "[variable][no-results]") {
  NEEDS(CP_FEATURE_VARIABLES, source());
  static char key[20];
  const Image image = source_image(globals);
  ok(register_variable(image, "table", CP_VARIABLE_KIND_DEVICE, key, sizeof key));
  const Program program = make_program({image});
  fails(build(program), CP_RESULT_ERROR_INVALID_ARGUMENT, {"table", "20", "32"});
  Variable none;
  fails(cpProgramGetVariable(program, "g", none.out()), CP_RESULT_ERROR_NOT_BUILT);
}
