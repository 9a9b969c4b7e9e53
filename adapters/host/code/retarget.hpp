// From device IR, which describes one thread, to host IR, which runs blocks.
#pragma once

#include "clang.hpp"
#include "manifest.hpp"
#include "merge.hpp"

namespace cp::host {

struct HostCode {
  ir::Module module;
  Manifest manifest;
};

// Takes a merged module. The variables in `managed` become external.
HostCode retarget(ir::Module module, const std::vector<std::string>& managed, const Clang& clang);

}  // namespace cp::host
