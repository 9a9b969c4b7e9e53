// Writes a plan into the modules' text.
#pragma once

#include "policy/ptx/qualifiers.hpp"

namespace cp::policy::ptx {

// The new text of each unit; empty for one that stays as it is.
std::vector<std::string> edit(const Program& program, const std::vector<Dialect>& dialects,
                              const std::vector<Body>& bodies);

}  // namespace cp::policy::ptx
