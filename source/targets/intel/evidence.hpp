// Checks that cache controls reached Intel's machine code, since the compiler may silently ignore them.
#pragma once

#include <map>

#include "policy/spirv/lower.hpp"

namespace cp::intel {

// The compiler, with the best mechanism whose controls show in a test kernel's machine code. The first call
// for each target runs the compiler.
const policy::spirv::Compiler& compiler_for(const std::string& target);

// The report's changed accesses whose controls the disassembly lacks. `code` has that for each symbol.
std::vector<policy::Entry*> unconfirmed(policy::Report& report,
                                        const std::map<std::string, std::string>& code);

}  // namespace cp::intel
