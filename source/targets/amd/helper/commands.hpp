// The commands of cp-compile. Each returns its outputs.
#pragma once

#include "targets/amd/helper/protocol.hpp"

namespace cp::compile {

// With comgr and hiprtc: HIP source, then the name and text of each header, to LLVM IR text.
Strings hip_translate(const Request& request);

// With the HIP runtime: fails unless it starts.
Strings hip_probe(const Request& request);

// With comgr: LLVM IR text to the same with the functions of ROCm's device libraries that it calls.
Strings amd_add_libraries(const Request& request);

// With comgr: any number of LLVM IR texts to one, optimised.
Strings amd_optimise(const Request& request);

// With comgr: LLVM IR text to a code object, with no optimisation of the IR.
Strings amd_generate(const Request& request);

// The same, but without debug information, and then its disassembly, with the lines of memory instructions.
Strings amd_generate_traced(const Request& request);

// With comgr: a code object to text.
Strings amd_disassemble(const Request& request);

}  // namespace cp::compile
