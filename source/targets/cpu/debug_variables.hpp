// Shows a debugger the variables whose address is known only at run time.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// Describes them as local variables of each function that has debug information: threadIdx and the other
// indices, the `shared` variables, and managed variables. The code that this adds uses %cp.state.
void describe_context(llvm::Module& module, const std::vector<llvm::Global>& shared);

}  // namespace cp::cpu
