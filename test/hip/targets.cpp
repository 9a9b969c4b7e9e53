// Targets that name a GPU's modes, as ROCm's tools print them.
#include "harness.hpp"

namespace {

std::string built_for(const Built& built) { return built.program.build_info(built.device).target; }

cp::Image output_of(const Built& built, cp_output_t which) {
  return cp::Image::from_code(built.output(which), "given");
}

}  // namespace

TEST_CASE("A target's modes reach the code object, and its processor's policies hold", "[quick]") {
  const auto [given, meant, file] = GENERATE(table<std::string, std::string, std::string>(
      {{"gfx90a:xnack+", "gfx90a:xnack+", "operands.hip"},
       {"gfx942:sramecc+:xnack-", "gfx942:sramecc+:xnack-", "shapes.ll"},
       {"amdgcn-amd-amdhsa--gfx942:xnack-:sramecc+", "gfx942:sramecc+:xnack-", "shapes.ll"}}));
  const Built built(given, input(file), {.policies = {meant.substr(0, 6) + " *:0=stream"}});
  CHECK(built.device.target() == meant);
  CHECK(built_for(built) == meant);
  CHECK(built.output(CP_OUTPUT_BINARY).find("amdgcn-amd-amdhsa--" + meant) != std::string::npos);
  CHECK_THAT(built.output(CP_OUTPUT_ASSEMBLY), contains(" glc slc") || contains(" nt"));
}

TEST_CASE("Modes that do not exist are named") {
  for (const char* target :
       {"gfx942:", "gfx942:xnack", "gfx942:xnack+:xnack-", "gfx942:xnack+:xnack+", "gfx90a:fast+"})
    CHECK_FAILS(cp::Device::offline(target), CP_RESULT_ERROR_NOT_FOUND, "takes :sramecc and :xnack");
  CHECK_FAILS(cp::Device::offline("gfx1100:xnack-"), CP_RESULT_ERROR_NOT_FOUND, "gfx1100 has no modes");
  CHECK_FAILS(Built("gfx90a:xnack+", input("shapes.ll"), {.policies = {"gfx90a:xnack+ vector:in=stream"}}),
              CP_RESULT_ERROR_INVALID_POLICY, "write 'gfx90a'");
}

TEST_CASE("Code for one mode is refused in the other, and code for any mode runs in both") {
  const Built any("gfx90a", input("shapes.ll"));
  const Built on("gfx90a:xnack+", input("shapes.ll"), {.options = {"--offload-arch=gfx90a:xnack+"}});
  for (const cp_output_t form : {CP_OUTPUT_BINARY, CP_OUTPUT_BUNDLE}) {
    CHECK(built_for(Built("gfx90a:xnack-", output_of(any, form))) == "gfx90a");
    CHECK(built_for(Built("gfx90a:sramecc+:xnack+", output_of(on, form))) == "gfx90a:xnack+");
    CHECK_FAILS(Built("gfx90a:xnack-", output_of(on, form)), CP_RESULT_ERROR_INVALID_IMAGE, "gfx90a:xnack+");
  }
  CHECK_FAILS(
      Built("gfx90a:xnack+", output_of(any, CP_OUTPUT_BINARY), {.policies = {"gfx90a vector:in=stream"}}),
      CP_RESULT_ERROR_UNSUPPORTED, "cannot take the policy");
  CHECK_FAILS(Built("gfx90a:xnack-", input("shapes.ll"), {.options = {"--offload-arch=gfx90a:xnack+"}}),
              CP_RESULT_ERROR_INVALID_ARGUMENT, "gfx90a:xnack+");
}
