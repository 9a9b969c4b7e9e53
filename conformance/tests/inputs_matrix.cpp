// Which inputs, options, policies and link partners go together. One table holds for every adapter.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

// `ir` is the target's PTX, LLVM IR or SPIR-V. An `object` is a program after cpProgramCompile. A `binary` is
// linked machine code.
enum class Kind { none, source, ir, object, bundle, binary };
constexpr std::array kind_names{"nothing", "source", "IR", "an object", "a bundle", "a binary"};

// The table's columns, and the options of each.
enum Column : size_t { no_option, macro, for_source, for_generator, nonsense, column_count };
const std::array<Strings, column_count> column_options{
    {{}, {"-DNOW", "-U", "NEVER", "-I", "nowhere"}, {"-std=c++20"}, {"-O1"}, {"--nonsense"}}};

constexpr cp_result_t yes = CP_RESULT_SUCCESS;
constexpr cp_result_t no = CP_RESULT_ERROR_UNSUPPORTED;
constexpr cp_result_t error = CP_RESULT_ERROR_BUILD_FAILED;  // The compiler itself rejects the option.

struct Row {
  Kind input;
  Kind partner;
  std::array<cp_result_t, column_count> plain;
  std::array<cp_result_t, column_count> with_policy;  // The policy names the input's kernel.
};

// clang-format off
constexpr Row table[] = {
  //                             without a policy               with a policy
  // input       partner         none -D   -std -O1  nonsense   none -D   -std -O1  nonsense
  {Kind::source, Kind::none,    {yes, yes, yes, yes, error},   {yes, yes, yes, yes, error}},
  {Kind::source, Kind::source,  {yes, yes, yes, yes, error},   {yes, yes, yes, yes, error}},
  {Kind::source, Kind::bundle,  {yes, yes, yes, yes, error},   {yes, yes, yes, yes, error}},
  {Kind::source, Kind::binary,  {no,  no,  no,  no,  error},   {no,  no,  no,  no,  error}},
  {Kind::ir,     Kind::none,    {yes, yes, no,  yes, no},      {yes, yes, no,  yes, no}},
  {Kind::ir,     Kind::source,  {yes, yes, yes, yes, error},   {yes, yes, yes, yes, error}},
  {Kind::ir,     Kind::bundle,  {yes, yes, no,  yes, no},      {yes, yes, no,  yes, no}},
  {Kind::ir,     Kind::binary,  {no,  no,  no,  no,  no},      {no,  no,  no,  no,  no}},
  {Kind::object, Kind::none,    {yes, yes, no,  yes, no},      {yes, yes, no,  yes, no}},
  {Kind::object, Kind::source,  {yes, yes, yes, yes, error},   {yes, yes, yes, yes, error}},
  {Kind::object, Kind::bundle,  {yes, yes, no,  yes, no},      {yes, yes, no,  yes, no}},
  {Kind::object, Kind::binary,  {no,  no,  no,  no,  no},      {no,  no,  no,  no,  no}},
  {Kind::bundle, Kind::none,    {yes, yes, no,  yes, no},      {yes, yes, no,  yes, no}},
  {Kind::bundle, Kind::source,  {yes, yes, yes, yes, error},   {yes, yes, yes, yes, error}},
  {Kind::bundle, Kind::bundle,  {yes, yes, no,  yes, no},      {yes, yes, no,  yes, no}},
  {Kind::bundle, Kind::binary,  {no,  no,  no,  no,  no},      {no,  no,  no,  no,  no}},
  {Kind::binary, Kind::none,    {yes, yes, no,  no,  no},      {no,  no,  no,  no,  no}},
  {Kind::binary, Kind::source,  {no,  no,  no,  no,  error},   {no,  no,  no,  no,  error}},
  {Kind::binary, Kind::bundle,  {no,  no,  no,  no,  no},      {no,  no,  no,  no,  no}},
  {Kind::binary, Kind::binary,  {no,  no,  no,  no,  no},      {no,  no,  no,  no,  no}},
};
// clang-format on

struct Cell {
  Kind input;
  Kind partner;
  Column column;

  bool operator==(const Cell&) const = default;
};
using Cells = std::vector<Cell>;

// Some compilers take a second for each build. So of the cells that need a compiler, a run tries only these,
// unless the environment variable CP_TEST_ALL_INPUTS is set.
const Cells plain_samples{
    {Kind::source, Kind::none, nonsense},    {Kind::source, Kind::bundle, for_source},
    {Kind::source, Kind::binary, no_option}, {Kind::ir, Kind::none, for_generator},
    {Kind::ir, Kind::source, for_source},    {Kind::ir, Kind::bundle, macro},
    {Kind::object, Kind::source, macro},     {Kind::object, Kind::bundle, for_generator},
    {Kind::bundle, Kind::source, no_option}, {Kind::bundle, Kind::source, nonsense},
    {Kind::binary, Kind::source, no_option}};
const Cells policy_samples{{Kind::source, Kind::none, for_generator},
                           {Kind::ir, Kind::none, macro},
                           {Kind::object, Kind::none, no_option},
                           {Kind::bundle, Kind::bundle, no_option}};

bool needs_compiler(const Cell& cell, cp_result_t expected) {
  return cell.input == Kind::source || cell.partner == Kind::source ||
         (expected == yes && cell.input != Kind::binary);
}

// A kernel writes these bits, which tell the options that its source was compiled with.
constexpr uint32_t saw_earlier = 1;
constexpr uint32_t saw_now = 2;
constexpr uint32_t saw_cxx20 = 4;

Image source_of(const std::string& kernel) {
  return source_image("CP_KERNEL void " + kernel + R"((CP_GLOBAL uint32_t* out) {
      uint32_t seen = __cplusplus >= 202002L ? 4 : 0;
    #ifdef NOW
      seen |= 2;
    #endif
    #ifdef EARLIER
      seen |= 1;
    #endif
      *out = seen;
    })",
                      (kernel + ".cu").c_str());
}

// Source sees the options of this build alone, and compiled code those of its earlier one alone.
uint32_t bits_of(Kind kind, Column column) {
  if (kind != Kind::source) return saw_earlier;
  return column == macro ? saw_now : column == for_source ? saw_cxx20 : 0;
}

uint32_t bits_seen(cp_program_handle_t program, const char* kernel) {
  return result_of(get_kernel(program, kernel));
}

Program compiled(cp_image_handle_t image, const Strings& options, cp_context_handle_t owner = context()) {
  Program program = make_program({image}, owner);
  ok(submit(cpProgramCompile, program, {{.options = options}}));
  return program;
}

Program combined(const std::vector<cp_program_handle_t>& parts, cp_context_handle_t owner = context()) {
  Program whole;
  ok(cpProgramCombine(owner, parts.size(), parts.data(), whole.out()));
  return whole;
}

// One kernel in every kind of input. All but the source were compiled with `earlier`.
struct Inputs {
  explicit Inputs(const std::string& kernel, const Strings& earlier = {"-DEARLIER"},
                  cp_context_handle_t owner = context(), cp_device_handle_t target = device()) {
    images[Kind::source] = source_of(kernel);
    object = compiled(images[Kind::source], earlier, owner);
    const Program linked = combined({object}, owner);
    ok(submit(cpProgramLink, linked));
    images[Kind::ir] = make_image(output(linked, CP_OUTPUT_LOWERED, target));
    images[Kind::bundle] = make_image(output(linked, CP_OUTPUT_BUNDLE, target));
    images[Kind::binary] = make_image(output(linked, CP_OUTPUT_BINARY, target), CP_FORMAT_BINARY);
  }

  cp_image_handle_t operator[](Kind kind) const { return images.at(kind); }

  std::map<Kind, Image> images;
  Program object;
};

// Tries the table on the devices under test, or on their offline device.
class Matrix {
 public:
  explicit Matrix(cp_device_handle_t target)
      : target_(target), offline_(target == device() ? Context() : make_context({target})) {}

  void check(const Strings& rules, const Cells& samples) const {
    const bool all = std::getenv("CP_TEST_ALL_INPUTS") != nullptr;
    for (const Row& row : table) {
      for (size_t column = 0; column < column_count; ++column) {
        const Cell cell{row.input, row.partner, static_cast<Column>(column)};
        const cp_result_t expected = (rules.empty() ? row.plain : row.with_policy)[column];
        if (all || !needs_compiler(cell, expected) || std::ranges::count(samples, cell))
          check_cell(cell, rules, expected);
      }
    }
  }

 private:
  void check_cell(const Cell& cell, const Strings& rules, cp_result_t expected) const {
    const Strings& options = column_options[cell.column];
    const std::string input = kind_names[static_cast<size_t>(cell.input)];
    const std::string partner = kind_names[static_cast<size_t>(cell.partner)];
    CAPTURE(input, partner, options, rules);

    Program program;
    const cp_result_t result = attempt(cell, {.options = options, .policies = rules}, program);
    if (expected != yes) return fails(result, expected, expected == error ? Strings{"nonsense"} : Strings{});
    ok(result);
    check_kernel(program, "first", bits_of(cell.input, cell.column));
    if (cell.partner != Kind::none) check_kernel(program, "second", bits_of(cell.partner, cell.column));
    if (rules.empty()) return;
    const std::vector<cp_report_entry_t> entries = report(program, target_);
    REQUIRE(entries.size() == 1);
    CHECK(std::string(entries[0].kernel) == "first");
    CHECK(entries[0].outcome == CP_OUTCOME_APPLIED);
  }

  cp_result_t attempt(const Cell& cell, const Request& request, Program& program) const {
    if (cell.input == Kind::object) return link_object(cell.partner, request, program);
    std::vector<cp_image_handle_t> images{first_[cell.input]};
    if (cell.partner != Kind::none) images.push_back(second_[cell.partner]);
    program = make_program(images, owner_);
    return build(program, request);
  }

  // Only compiled programs can be combined, so the partner is compiled first. Source gets the request's
  // options.
  cp_result_t link_object(Kind partner, const Request& request, Program& program) const {
    std::vector<cp_program_handle_t> parts{first_.object};
    Program other;
    if (partner != Kind::none) {
      other = make_program({second_[partner]}, owner_);
      const Request own{.options = partner == Kind::source ? request.options : Strings{}};
      if (const cp_result_t result = submit(cpProgramCompile, other, {own})) return result;
      parts.push_back(other);
    }
    program = combined(parts, owner_);
    return submit(cpProgramLink, program, {request});
  }

  // An offline device can only show that the kernel is there.
  void check_kernel(cp_program_handle_t program, const std::string& name, uint32_t bits) const {
    CAPTURE(name);
    const Kernel kernel = get_kernel(program, name);
    if (!offline_) CHECK(result_of(kernel) == bits);
  }

  cp_device_handle_t target_;
  Context offline_;  // Empty for the devices under test, which use the shared context.
  cp_context_handle_t owner_ = offline_ ? offline_.get() : context();
  Inputs first_{"first", {"-DEARLIER"}, owner_, target_};
  Inputs second_{"second", {"-DEARLIER"}, owner_, target_};
};

Strings one_policy() { return {"first:0=" + some_flag(CP_ACCESS_KIND_STORE)}; }

#define NEEDS_ALL_INPUTS(...)                                                                       \
  NEEDS(CP_FEATURE_LINKING, CP_FEATURE_REFLECTION, source(), {builds(CP_FORMAT_BUNDLE), "bundles"}, \
        __VA_ARGS__)

}  // namespace

TEST_CASE("Each input takes or refuses each option and link partner", "[inputs]") {
  NEEDS_ALL_INPUTS();
  Matrix(device()).check({}, plain_samples);
}

TEST_CASE("Each input takes or refuses a policy", "[inputs][policy]") {
  NEEDS_ALL_INPUTS(policies());
  Matrix(device()).check(one_policy(), policy_samples);
}

TEST_CASE("An offline device takes and refuses the same inputs", "[inputs][offline][policy]") {
  NEEDS_ALL_INPUTS(offline(), policies());
  const Matrix matrix(offline_device());
  matrix.check({}, plain_samples);
  matrix.check(one_policy(), policy_samples);
}

TEST_CASE("A bundle keeps its options for source, and shares them with no other source", "[inputs]") {
  NEEDS_ALL_INPUTS();
  const Inputs first("first", {"-std=c++20", "--ftz", "false", "--prec-div", "true"});
  const Program linked = make_program({first[Kind::bundle], source_of("second")});
  ok(build(linked));
  CHECK(bits_seen(linked, "first") == saw_cxx20);
  CHECK(bits_seen(linked, "second") == 0);

  // An option that the code was compiled with is already honoured.
  const Program alone = make_program({first[Kind::bundle]});
  ok(build(alone, {.options = {"-std=c++20"}}));
  fails(build(alone, {.options = {"--ftz", "true"}}), CP_RESULT_ERROR_UNSUPPORTED, {"ftz"});
}

TEST_CASE("An option for the code generator reaches it, or is refused", "[inputs]") {
  NEEDS_ALL_INPUTS();
  // Without a loop, the code may be the same at every level.
  const Program original = built(R"(
    CP_KERNEL void mix(CP_GLOBAL uint32_t* out) {
      uint32_t mixed = 0;
      for (uint32_t i = 0; i < *out; ++i) mixed = mixed * 3 + i;
      *out = mixed;
    })");
  const Program program = built(make_image(output(original, CP_OUTPUT_LOWERED)));
  const std::string optimised = output(program, CP_OUTPUT_BINARY);
  ok(build(program, {.options = {"-O0"}}));
  CHECK((output(program, CP_OUTPUT_BINARY) != optimised));
  CHECK(result_of(get_kernel(program, "mix")) == result_of(get_kernel(original, "mix")));

  // The compile has to refuse this, since a later link might use the option for another part alone.
  fails(submit(cpProgramCompile, make_program({make_image(optimised, CP_FORMAT_BINARY)}),
               {{.options = {"-O1"}}}),
        CP_RESULT_ERROR_UNSUPPORTED, {"-O1"});
  CHECK(build(program, {.options = {"-Ononsense"}}) != CP_RESULT_SUCCESS);
}

TEST_CASE("An option for the linker of host code is refused", "[inputs]") {
  NEEDS_ALL_INPUTS();
  const Program program = make_program({make_image("#include <cp/kernel.h>\nCP_KERNEL void nothing() {}")});
  for (const char* option : {"-Wl,--gc-sections", "-lm", "-L.", "-shared"})
    fails(build(program, {.options = {option}}), CP_RESULT_ERROR_UNSUPPORTED, {option, "linker"});
}

TEST_CASE("Parts with different levels link at the lowest, unless the link gives one", "[inputs]") {
  NEEDS_ALL_INPUTS();
  const Inputs first("first");
  const Inputs second("second");
  const Program whole =
      combined({compiled(first[Kind::bundle], {"-O1"}), compiled(second[Kind::bundle], {"-O3"})});
  ok(submit(cpProgramLink, whole, {{.options = {"-O1"}}}));
  const std::string lowest = output(whole, CP_OUTPUT_LOWERED);
  ok(submit(cpProgramLink, whole));
  CHECK((output(whole, CP_OUTPUT_LOWERED) == lowest));
  CHECK(bits_seen(whole, "second") == saw_earlier);
}

TEST_CASE("A template is instantiated by name, and found under that name", "[inputs]") {
  NEEDS_ALL_INPUTS();
  const Program program = make_program({make_image(R"(
    #include <cp/kernel.h>
    typedef double real;
    template <class E, int N = 3> __global__ void fill(CP_GLOBAL uint32_t* out) { *out = N * sizeof(E); })")});
  ok(build(program, {.options = {"--instantiate=fill<real>", "--instantiate=fill<char,2>"}}));
  CHECK(result_of(get_kernel(program, "fill< real >")) == 24);
  CHECK(result_of(get_kernel(program, "fill<double, 3>")) == 24);
  CHECK(result_of(get_kernel(program, "fill<char,2>")) == 2);
  cp_kernel_info_t info{};
  ok(cpProgramDescribeKernel(program, device(), "fill<real>", &info));
  CHECK(std::string(info.name) == "fill<double, 3>");
  uint32_t count = 1;
  const cp_variable_info_t* variables = nullptr;
  ok(cpProgramListVariables(program, device(), &count, &variables));
  for (uint32_t i = 0; i < count; ++i)
    CHECK(std::string(variables[i].name).find("instance") == std::string::npos);
}

TEST_CASE("Bundles of a compile alone are linked later, with no source or headers", "[inputs]") {
  NEEDS_ALL_INPUTS();
  const auto bundle_of = [](const char* text, const std::vector<std::string>& options) {
    const std::string source = std::string("#include <cp/kernel.h>\n") + text;
    return make_image(output(compiled(make_image(source), options), CP_OUTPUT_BUNDLE));
  };
  const Image caller = bundle_of(R"(
    CP_DEVICE uint32_t tens();
    CP_KERNEL void sum(CP_GLOBAL uint32_t* out) { *out = tens() + VALUE; })",
                                 {"-DVALUE=2", "-O3", "-I/nonexistent/a"});
  const Image callee =
      bundle_of("CP_DEVICE uint32_t tens() { return 10 * VALUE; }", {"-DVALUE=4", "-O1", "-I/nonexistent/b"});
  fails(build(make_program({caller})), CP_RESULT_ERROR_BUILD_FAILED, {"tens"});
  const Program linked = make_program({caller, callee});
  ok(build(linked));
  CHECK(result_of(get_kernel(linked, "sum")) == 42);
}
