// Changes to clang's IR after which LLVM generates what nvcc would. They come before any pass.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::nvidia {

// Libdevice asks whether square roots must be exact. LLVM answers its other questions, and this one with no.
void choose_exact_roots(llvm::Module& module);

// LLVM takes a conversion from an integer that rounds towards zero for one that rounds to nearest.
void protect_roundings(llvm::Module& module);

// LLVM would copy a struct such as float2 as one integer, and later split its load in two.
void copy_pairs_as_vectors(llvm::Module& module);

}  // namespace cp::nvidia
