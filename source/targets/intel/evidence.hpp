// Intel's compiler may ignore a cache control in silence, so a policy counts only if its machine code shows
// it.
#pragma once

#include <map>

#include "policy/spirv/lower.hpp"

namespace cp::intel {

// The ways in which a test kernel's controls reached the machine code, the better first.
struct Mechanisms {
  std::vector<policy::spirv::Mechanism> working;
  std::string why_none;
};

// Runs the compiler the first time that it is asked about a target.
const Mechanisms& mechanisms_of(const std::string& target);

// The report's changed accesses whose kernel has no message with their controls. `code` is by symbol.
std::vector<policy::Entry*> unconfirmed(policy::Report& report,
                                        const std::map<std::string, std::string>& code);

}  // namespace cp::intel
