// Makes kernels call libcp's own mathematical functions (mathematics/), which have forms for vectors.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// How each such function's name starts. Its form for n lanes has "_n" added, for n from 2 to 32.
inline constexpr std::string_view math_prefix = "@__cp_math_";

// For a module of host code. `level` is x86_level()'s.
void call_own_mathematics(llvm::Module& module, int level);

// The address for a symbol that such a module imports; null if it is none of these functions.
void* math_function(const std::string& symbol);

}  // namespace cp::cpu
