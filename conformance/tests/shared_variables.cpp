// Host and managed variables: one instance that the host and all devices share.
#include "harness/builds.hpp"

using namespace conformance;

namespace {

Image bumping(const std::string& declaration) {
  return source_image(declaration + "\nCP_KERNEL void bump() { m[cp_thread_id(0)] += 1; }");
}

constexpr const char* declared = "CP_EXTERN_VARIABLE uint32_t m[5];";
constexpr const char* initialised = "CP_VARIABLE uint32_t m[5] = {1, 2, 3, 4, 5};";
constexpr uint32_t initial[5] = {1, 2, 3, 4, 5};

void bump(cp_program_handle_t program, size_t device_index = 0) {
  ok(launch(queue(device_index), get_kernel(program, "bump"), shape(1, 5)));
  ok(cpQueueWait(queue(device_index)));
}

Words five(const uint32_t* words) { return {words, words + 5}; }

}  // namespace

TEST_CASE("A kernel changes a host variable in place", "[variable]") {
  NEEDS(CP_FEATURE_HOST_VARIABLES, source());
  uint32_t m[5] = {1, 2, 3, 4, 5};
  const Image image = bumping(declared);
  ok(register_variable(image, "m", CP_VARIABLE_KIND_HOST, m, sizeof m));
  const Program program = built(image);
  for (size_t i = 0; i < devices().size(); ++i) {
    bump(program, i);
    same(five(m), plus(five(initial), i + 1));
  }
  const Variable variable = get_variable(program, "m");
  m[4] = 50;
  CHECK(read_word(variable, 0, 16) == 50);
  write_word(variable, 60, 0, 16);
  CHECK(m[4] == 60);

  const cp_variable_info_t info = variable_info(variable);
  CHECK(info.kind == CP_VARIABLE_KIND_HOST);
  CHECK(info.mechanism != CP_MECHANISM_MODULE);
  CHECK(info.host_address == m);
  CHECK(info.size == sizeof m);
  CHECK((info.memory == CP_MEMORY_KIND_REGISTERED ||
         (info.memory == CP_MEMORY_KIND_PAGEABLE && has(CP_FEATURE_PAGEABLE_ACCESS))));
}

TEST_CASE("Two programs share a host variable, and either may end first", "[variable]") {
  NEEDS(CP_FEATURE_HOST_VARIABLES, source());
  uint32_t m[5] = {1, 2, 3, 4, 5};
  const Image image = bumping(declared);
  ok(register_variable(image, "m", CP_VARIABLE_KIND_HOST, m, sizeof m));
  Program first = built(image);
  const Program second = built(image);
  bump(first);
  first.reset();
  bump(second);
  same(five(m), {3, 4, 5, 6, 7});
}

TEST_CASE("A host variable that the image defines is refused", "[variable][no-results]") {
  NEEDS(CP_FEATURE_HOST_VARIABLES, source());
  uint32_t m[5] = {};
  const Image image = bumping(initialised);
  ok(register_variable(image, "m", CP_VARIABLE_KIND_HOST, m, sizeof m));
  fails(build(make_program({image})), CP_RESULT_ERROR_UNSUPPORTED, {"'m'"});
}

TEST_CASE("A managed variable is ready before any program, and outlasts each", "[variable][managed]") {
  NEEDS(CP_FEATURE_MANAGED_VARIABLES, source());
  uint32_t* m = nullptr;
  const Image image = bumping(declared);
  ok(register_variable(image, "m", CP_VARIABLE_KIND_MANAGED, &m, sizeof initial, initial));
  CHECK(m == nullptr);
  ok(cpImageInitManaged(image, context()));
  REQUIRE(m != nullptr);
  same(five(m), five(initial));
  const uint32_t* const first_storage = m;
  m[0] = 10;
  ok(cpImageInitManaged(image, context()));
  bump(built(image));
  const Program program = built(image);
  bump(program, devices().size() - 1);
  CHECK(m == first_storage);
  same(five(m), {12, 4, 5, 6, 7});

  for (const auto& [address, expected] : {std::pair<void*, size_t>{&m, 0}, {m + 3, 12}}) {
    Variable variable;
    size_t offset = 99;
    ok(cpProgramGetVariableAt(program, address, variable.out(), &offset));
    CHECK(offset == expected);
    CHECK(read_word(variable) == 12);
    const cp_variable_info_t info = variable_info(variable);
    CHECK(info.kind == CP_VARIABLE_KIND_MANAGED);
    CHECK(info.memory == CP_MEMORY_KIND_MANAGED);
    CHECK(info.address == m);
  }
}

TEST_CASE("A build sets up a managed variable that the image defines", "[variable][managed]") {
  NEEDS(CP_FEATURE_MANAGED_VARIABLES, source());
  for (const uint32_t* value : {static_cast<const uint32_t*>(nullptr), initial}) {
    uint32_t* m = nullptr;
    const Image image = bumping(value ? initialised : "CP_VARIABLE uint32_t m[5];");
    ok(register_variable(image, "m", CP_VARIABLE_KIND_MANAGED, &m, sizeof initial, value));
    bump(built(image));
    REQUIRE(m != nullptr);
    same(five(m), plus(value ? five(value) : Words(5), 1));
  }
}

TEST_CASE("A managed variable's initialiser is not dropped", "[variable][managed][no-results]") {
  NEEDS(CP_FEATURE_MANAGED_VARIABLES, source());
  uint32_t* m = nullptr;
  const Image image = bumping(initialised);
  ok(register_variable(image, "m", CP_VARIABLE_KIND_MANAGED, &m, sizeof initial));
  fails(build(make_program({image})), CP_RESULT_ERROR_INVALID_ARGUMENT, {"'m'", "initial_value"});
}
