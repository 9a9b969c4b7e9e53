// Which parts of a kernel only some threads of a block may reach.
#pragma once

#include "ir/llvm/flow.hpp"

namespace cp::spirv {

// For each basic block: false if all threads of a block are sure to run it equally often, and together.
std::vector<bool> divergent_blocks(const llvm::Function& kernel, const llvm::Module& module,
                                   const llvm::ControlFlow& flow);

}  // namespace cp::spirv
