// Making linked LLVM IR fit for the optimiser and for llvm-spirv.
#pragma once

#include <string>
#include <string_view>

namespace cp::spirv {

// Leaves kernels and variables as the only external definitions, and kernels with OpenCL's parameter types.
std::string as_whole_program(std::string_view ir, const std::string& name);

}  // namespace cp::spirv
