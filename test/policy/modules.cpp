#include "lowering.hpp"
#include "support/files.hpp"

using namespace cp;
using namespace cp::policy;
using namespace cp::policy::testing;

namespace {
constexpr const char* put_function = ".visible .func put(.reg .b64 to) { st.u32 [to], 0; }\n";
}

TEST_CASE("A device function is cloned only when its callers differ") {
  const std::string text = kernel("call put, (%a); call put, (%b); call put, (%c);", put_function);
  CHECK(count(lower(text, "k:0=stream\nk:1=stream\nk:2=stream").text, ".func") == 1);
  CHECK(count(lower(text, "k:0=stream\nk:1=stream").text, ".func") == 2);
  const Lowered three = lower(text, "k:0=stream\nk:1=keep");
  CHECK(count(three.text, ".func") == 3);
  CHECK_THAT(three.text, contains(put_function) && contains("call put, (%c)") && !contains("call put, (%a)"));
  const std::string other = kernel("call put, (%a);", put_function) + entry("call put, (%a);", "other");
  CHECK_THAT(lower(other, "k:0=stream").text,
             contains(put_function) && contains(entry("call put, (%a);", "other")));
}

TEST_CASE("Calls are followed between modules, and a module that no rule reaches stays as it is") {
  const std::string idle = "\xEF\xBB\xBF" + header() + entry("st.u32 [%a], 0;", "idle");
  std::vector<policy::ptx::Module> modules{
      {"caller", kernel("call put, (%a); call put, (%b);", ".extern .func put(.reg .b64 to);\n")},
      {"callee", header() + put_function},
      {"idle", idle}};
  Report report;
  policy::ptx::lower(modules, rules("k:0=stream"), "sm_90", {}, report);
  CHECK(report.entries.at(0).location == "callee:4");
  CHECK_THAT(modules[0].text,
             contains(".extern .func put__cp_clone_1(") && contains("call put__cp_clone_1, (%a)"));
  CHECK_THAT(modules[1].text, contains(".visible .func put__cp_clone_1(.reg .b64 to) { st.cs.u32"));
  CHECK(modules[2].text == idle);
}

TEST_CASE("An outline lists kernels and variables, and definitions can be made external") {
  policy::ptx::Module module{
      "unit", kernel("",
                     ".visible .global .align 4 .u32 zero = 0, table[] = {0, 2, 0};\n"
                     ".const .f32 one = 0f3F800000; .extern .global .b8 open[];\n"
                     ".global .attribute(.managed) .v2 .u16 grid[2][3]; .shared .u32 scratch;\n")};
  const auto describe = [&] {
    std::string text;
    for (const auto& variable : policy::ptx::outline(module).variables)
      text += cat(variable.symbol, ':', variable.size, variable.constant ? "c" : "",
                  variable.defined ? "d" : "", variable.initialised ? "i " : " ");
    return text;
  };
  CHECK(policy::ptx::outline(module).version == "9.0");
  CHECK(policy::ptx::outline(module).target == "sm_90");
  CHECK(policy::ptx::outline(module).kernels.at(0).parameters == 4);
  CHECK(describe() == "zero:4d table:12di one:4cdi open:0 grid:24d ");
  policy::ptx::make_external(module, {"table"});
  CHECK(describe() == "zero:4d table:12 one:4cdi open:0 grid:24d ");
}

TEST_CASE("Malformed PTX gets its name, line and cause") {
  const auto [text, cause] = GENERATE(values<std::pair<std::string, std::string>>({
      {"", "unit:1: expected PTX"},
      {"\x7f"
       "ELF",
       "not PTX text"},
      {".version 9.0\n", "no '.target'"},
      {header() + "/* open", "unit:4: a comment is not closed"},
      {header() + ".entry k() {", "ends inside the block"},
      {kernel("bra nowhere;"), "unit:8: there is no label"},
      {kernel("ld.u32 %r1, [%a;"), "closing bracket"},
      {kernel(std::string(300, '{') + std::string(300, '}')), "limit of 256"},
      {header() + ".global .u64 x[9999999999][9999999999];", "does not fit"},
  }));
  const Lowered result = lower(text, "k:0=stream");
  CHECK(result.code == CP_RESULT_ERROR_INVALID_IMAGE);
  CHECK_THAT(result.message, contains(cause));
}

TEST_CASE("PTX with a piece cut out is lowered or refused") {
  const std::string text = kernel(
      "call put, (%a); { .reg .b64 %x<4000000000>; L: ld.param.v2.u64 {%x7, %d0}, [s+8]; }"
      "@!%p cp.async.ca.shared.global [%r0+4], [%a], 4; st.v2.u64 [%a], {%x, %d0};",
      put_function);
  for (const size_t length : {1, 3, 7, 12, 1000})
    for (size_t at = 0; at < text.size(); ++at)
      REQUIRE(lower(std::string(text).erase(at, length), "k:0=keep").code != CP_RESULT_ERROR_INTERNAL);
}
