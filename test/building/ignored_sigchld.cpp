// Builds in an application that ignores SIGCHLD, where libcp cannot learn a compiler's exit status.
#include <csignal>

#include "catch.hpp"
#include "failure.hpp"
#include "support/text.hpp"

namespace {

constexpr const char* source =
    "#include <cp/kernel.h>\nCP_KERNEL void store_value(CP_GLOBAL int* out) { *out = VALUE; }";

// An offline device. SIGCHLD is ignored for as long as this lives.
struct Target {
  explicit Target(const std::string& name) : device(cp::Device::offline(name)) {}
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target() { std::signal(SIGCHLD, earlier); }

  cp::Program build(std::string_view code, const cp::Strings& options, const char* name = "input") const {
    cp::Program program(cp::Context(device), cp::Image::from_code(code, name));
    program.build({.options = options, .flags = CP_BUILD_NO_CACHE});
    return program;
  }

  cp::Device device;
  void (*earlier)(int) = std::signal(SIGCHLD, SIG_IGN);
};

// Makes the code generator fail. It is another process than the compiler for source.
void check_generator_error(const Target& target, const cp::Program& good) {
  const std::string_view name = target.device.target();
  if (name == "pvc") {  // ocloc ignores an option that it does not know.
    const std::string code = "__attribute__((intel_reqd_sub_group_size(4))) kernel void k() {}";
    CHECK_FAILS(target.build(code, {}, "input.cl"), CP_RESULT_ERROR_BUILD_FAILED, "sub group size");
    return;
  }
  const cp::Strings options =
      name == "sm_90" ? cp::Strings{"-Xptxas=--no-such-setting"} : cp::Strings{"-mllvm", "-no-such-setting"};
  CHECK_FAILS(target.build(good.output(target.device, CP_OUTPUT_LOWERED), options),
              CP_RESULT_ERROR_BUILD_FAILED, "no-such-setting");
}

}  // namespace

TEST_CASE("With SIGCHLD ignored, good code builds, and an error has the compiler's message") {
  for (const std::string_view each : cp::split(OFFLINE_TARGETS, ',')) {
    const std::string name(each);
    CAPTURE(name);
    const Target target(name);
    const cp::Program program = target.build(source, {"-DVALUE=1"});
    CHECK_THAT(std::string(program.output(target.device, CP_OUTPUT_ASSEMBLY)), contains("store_value"));
    CHECK_FAILS(target.build(source, {"-DVALUE=never_declared"}), CP_RESULT_ERROR_BUILD_FAILED,
                "never_declared");
    check_generator_error(target, program);
  }
}
