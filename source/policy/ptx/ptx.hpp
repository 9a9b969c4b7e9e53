// Policies on PTX. Malformed input fails with INVALID_IMAGE, the module's name and the line.
#pragma once

#include "ir/ptx/module.hpp"
#include "policy/report.hpp"
#include "policy/syntax/rule.hpp"

namespace cp::policy::ptx {

using namespace cp::ptx;

// Kernel symbol to parameter names, where the source had them.
using ParameterNames = std::map<std::string, std::vector<std::string>, std::less<>>;

// The flags that `target` (sm_90) honours.
Policy supported(std::string_view target);

// Rewrites modules that will be linked together, and adds the variants' clones. A module with no marked
// access that no rule reaches stays byte-identical. The report is filled even when this fails with
// UNSUPPORTED or POLICY_REFUSED.
void lower(std::vector<Module>& modules, const std::vector<Rule>& rules, std::string_view target,
           const ParameterNames& names, Report& report);

std::vector<Operand> survey(const std::vector<Module>& modules, const ParameterNames& names,
                            Census* census = nullptr);

}  // namespace cp::policy::ptx
