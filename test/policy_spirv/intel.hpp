// Building for Intel's offline targets, and reading the result.
#pragma once

#include <cp/cp.hpp>

#include "catch.hpp"
#include "failure.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

using Strings = std::vector<std::string>;

struct Built {
  Built(const std::string& target, const cp::Image& image, const cp::BuildOptions& options = {})
      : device(cp::Device::offline(target)), program(cp::Context(device), image) {
    program.build(options);
  }
  std::string output(cp_output_t which) const { return std::string(program.output(device, which)); }

  cp::Device device;
  cp::Program program;
};

inline cp::Image opencl_c(const std::string& code) {
  return cp::Image::from_code(code, "test.cl", CP_FORMAT_OPENCL_C);
}
inline cp::Image shapes() { return cp::Image::from_file("test/policy_spirv/shapes.cl", CP_FORMAT_OPENCL_C); }

// Runs a program of SPIRV-Tools on a file, and returns what it writes with -o if `writes`, or else prints.
inline std::string spirv_tool(const std::string& tool, const std::string& input, bool writes = false) {
  const cp::TemporaryFolder folder;
  cp::write_file(folder / "in", input);
  Strings command{SPIRV_TOOLS "/spirv-" + tool, folder / "in"};
  if (writes) command.insert(command.end(), {"--target-env", "spv1.2", "-o", folder / "out"});
  const cp::ProcessResult result = cp::run_process(command);
  INFO(result.output);
  REQUIRE(result.status == 0);
  return writes ? cp::read_file(folder / "out") : result.output;
}
