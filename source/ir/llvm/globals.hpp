// Globals whose address is no constant.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::llvm {

// For each global's name, the instruction that gives its address.
using Addresses = std::map<std::string, std::string, std::less<>>;

// Computes those that the function uses at its start, with the constant expressions over them.
void compute_globals(Function& function, const Addresses& addresses);

}  // namespace cp::llvm
