// Chooses the targets that device code is built for.
#pragma once

#include <cp/cp.hpp>

#include "frontends/cpcc/steps.hpp"

namespace cp::cpcc {

struct Target {
  // Why it is built, which decides what its failure means.
  enum class Reason {
    listed,        // --target names it.
    host,          // It is the host, by default.
    present,       // This machine has such a GPU.
    architecture,  // -arch, -gencode or --offload-arch names it.
  };
  std::string name;
  Device device;
  Reason reason = Reason::listed;

  bool is_nvidia() const { return name.starts_with("sm_"); }
  bool is_amd() const { return name.starts_with("gfx"); }
};

std::vector<Target> choose_targets(const Command& command, Steps& steps);

}  // namespace cp::cpcc
