// From device IR, which describes one thread, to host IR, which runs blocks.
#pragma once

#include "targets/cpu/clang.hpp"
#include "targets/cpu/manifest.hpp"
#include "targets/cpu/merge.hpp"

namespace cp::cpu {

struct HostCode {
  llvm::Module module;
  Manifest manifest;
};

// Takes a merged module. The variables in `managed` become external.
HostCode retarget(llvm::Module module, const std::vector<std::string>& managed, const Clang& clang);

}  // namespace cp::cpu
