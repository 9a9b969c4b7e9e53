// Policies on SPIR-V, for Intel's compiler.
#pragma once

#include "ir/spirv/module.hpp"
#include "policy/spirv/controls.hpp"

namespace cp::policy::spirv {

using namespace cp::spirv;

struct Compiler {
  std::string target;
  Mechanism mechanism =
      Mechanism::none;  // With none, every flag is unsupported, and variants are plain copies.
  std::string why_none;
};

// Applies the rules to a whole program, and says whether that changed it. The report is filled even when this
// fails, as policy::plan does.
bool lower(Module& module, const std::vector<Rule>& rules, const Compiler& compiler, Report& report);

std::vector<Operand> survey(const Module& module);

}  // namespace cp::policy::spirv
