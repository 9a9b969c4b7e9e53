// The commands of cp-compile. Each returns its outputs.
#pragma once

#include "compile/protocol.hpp"

namespace cp::compile {

// With comgr and hiprtc: HIP source, then the name and text of each header, to LLVM IR text.
Words hip_translate(const Request& request);

// With the HIP runtime: fails unless it starts.
Words hip_probe(const Request& request);

// With comgr: any number of LLVM IR texts to one, optimised.
Words amd_optimise(const Request& request);

// With comgr: LLVM IR text to a code object, with no optimisation of the IR.
Words amd_generate(const Request& request);

// The same, but without debug information, and then its disassembly, with the lines of memory instructions.
Words amd_generate_traced(const Request& request);

// With comgr: a code object to text.
Words amd_disassemble(const Request& request);

}  // namespace cp::compile
