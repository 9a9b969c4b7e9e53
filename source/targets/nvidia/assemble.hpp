// PTX and relocatable cubins to one cubin. These add to `log`, and fail with BUILD_FAILED.
#pragma once

#include "build/toolchain.hpp"
#include "targets/nvidia/target.hpp"
#include "targets/nvidia/toolkit.hpp"

namespace cp::nvidia {

// With ptxas, as a whole program: the code that nvcc and Triton would make. nvJitLink always assembles as if
// for linking, which costs registers (217 against 168 on a Triton matmul).
std::string assemble_whole(const Tool& ptxas, const build::Unit& ptx, Target target,
                           const std::vector<std::string>& ptxas_options, std::string& log);

// With nvJitLink. Every symbol must be defined: the driver cannot load variables from what -r makes.
std::string link_units(const Toolkit& toolkit, const std::vector<build::Unit>& units, Target target,
                       const std::vector<std::string>& ptxas_options, std::string& log);

std::string disassemble(const Toolkit& toolkit, const std::string& cubin);

}  // namespace cp::nvidia
