// Making linked LLVM IR fit for the optimiser and for llvm-spirv.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::spirv {

// Leaves kernels and variables as the only external definitions, and kernels with OpenCL's parameter types.
void make_whole_program(llvm::Module& module);

// Lets the code of device/ be linked into such a program.
void make_library(llvm::Module& module);

// Fails with UNSUPPORTED if optimised IR has something that SPIR-V is known to lack, such as inline assembly.
void refuse_inexpressible(std::string_view ir, const std::string& name);

}  // namespace cp::spirv
