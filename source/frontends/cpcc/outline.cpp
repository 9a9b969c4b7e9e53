#include "frontends/cpcc/outline.hpp"

#include <algorithm>

#include "support/elf.hpp"

namespace cp::cpcc {

Strings outline_options(const DeviceCode& code, Steps& steps) {
  if (code.bytes.empty() || std::ranges::count(code.targets, "host") == 0) return {};
  const Device host = Device::offline("host");
  const Program program(Context(host), Image::from_code(code.bytes, "the device code", CP_FORMAT_BUNDLE));
  program.build({.flags = CP_BUILD_IGNORE_POLICY_ENVIRONMENT});
  const auto outline =
      Elf({program.output(host, CP_OUTPUT_BINARY), "the host's kernels"}).contents(".cp.outline");
  if (!outline) return {};
  const std::string file = steps.temporary("outline.bc");
  write_file(file, outline->view());
  return {"-Xclang", "-mlink-bitcode-file", "-Xclang", file};
}

}  // namespace cp::cpcc
