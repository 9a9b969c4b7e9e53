// Building <cp/kernel.h> source for an offline device.
#pragma once

#include "catch.hpp"
#include "failure.hpp"
#include "support/text.hpp"

inline std::string with_header(const std::string& code) { return "#include <cp/kernel.h>\n" + code; }

struct Offline {
  Offline(const std::string& target, const std::vector<cp::Image>& images)
      : device(cp::Device::offline(target)), program(cp::Context(device), images) {}
  Offline(const std::string& target, const std::string& code)
      : Offline(target, {cp::Image::from_code(with_header(code), "test.cu")}) {}

  const Offline& build(const cp::BuildOptions& options = {}) const {
    program.build(options);
    return *this;
  }
  std::string output(cp_output_t which) const { return std::string(program.output(device, which)); }
  std::vector<cp_report_entry_t> report() const { return program.report(device); }

  cp::Device device;
  cp::Program program;
};
