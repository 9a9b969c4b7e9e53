#pragma once

#include "catch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

using Words = std::vector<std::string>;

// What nvcc makes of `code`.
inline std::string nvcc(const std::string& code, Words options, const std::string& name = "in.cu") {
  const cp::TemporaryFolder folder;
  cp::write_file(folder / name, code);
  options.insert(options.begin(), {NVCC, folder / name, "-o", folder / "out"});
  const cp::ProcessResult result = cp::run_process(options);
  INFO(result.output);
  REQUIRE(result.status == 0);
  return cp::read_file(folder / "out");
}
