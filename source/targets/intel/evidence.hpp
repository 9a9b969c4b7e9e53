// Checks that cache controls reached Intel's machine code, since the compiler may silently ignore them.
#pragma once

#include <map>

#include "policy/spirv/lower.hpp"

namespace cp::intel {

// The mechanisms whose controls showed in a test kernel's machine code, the better first.
struct Mechanisms {
  std::vector<policy::spirv::Mechanism> working;
  std::string why_none;
};

// The mechanisms that work on a target. The first call for each target runs the compiler.
const Mechanisms& mechanisms_of(const std::string& target);

// The report's changed accesses whose controls the disassembly lacks. `code` has that for each symbol.
std::vector<policy::Entry*> unconfirmed(policy::Report& report,
                                        const std::map<std::string, std::string>& code);

}  // namespace cp::intel
