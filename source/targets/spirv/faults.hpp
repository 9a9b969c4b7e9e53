// Failed assertions and traps. SPIR-V cannot end a kernel, so the thread sends a message and returns.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::spirv {

bool is_fault(const llvm::Instruction& instruction);

// The kernel has all code that can fault inlined.
void report_faults(llvm::Function& kernel, llvm::Module& module);

}  // namespace cp::spirv
