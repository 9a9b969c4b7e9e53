// The edits that the installed clang's IR of a whole file needs before ROCm's compiler takes it. The two may
// be of different versions of LLVM.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::amd {

// The module must not be optimised yet.
void prepare_for_rocm(llvm::Module& module, const std::string& processor);

}  // namespace cp::amd
