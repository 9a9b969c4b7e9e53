// Does what a command asks.
#pragma once

#include "frontends/cpcc/command.hpp"

namespace cp::cpcc {

// Outputs are written only once every step has succeeded. Returns the path of the last one.
std::string build(const Command& command);

}  // namespace cp::cpcc
