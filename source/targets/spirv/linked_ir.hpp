// Making linked LLVM IR fit for the optimiser and for llvm-spirv.
#pragma once

#include <string>
#include <string_view>

namespace cp::spirv {

// Leaves kernels and variables as the only external definitions, and kernels with OpenCL's parameter types.
std::string as_whole_program(std::string_view ir, const std::string& name);

// Fails with UNSUPPORTED if optimised IR has something that SPIR-V is known to lack, such as inline assembly.
void refuse_inexpressible(std::string_view ir, const std::string& name);

}  // namespace cp::spirv
