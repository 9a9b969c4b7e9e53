// Replaces uses of globals whose address is known only at run time, such as shared variables on the host.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::llvm {

// For each global's name, the instruction that gives its address.
using Addresses = std::map<std::string, std::string, std::less<>>;

// Makes the function compute, at its start, the addresses that it uses and the expressions built on them.
void compute_globals(Function& function, const Addresses& addresses);

}  // namespace cp::llvm
