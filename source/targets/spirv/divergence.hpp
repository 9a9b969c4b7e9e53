// Which parts of a kernel only some threads of a block may reach.
#pragma once

#include "ir/llvm/divergence.hpp"

namespace cp::spirv {

llvm::Divergence divergence_of(const llvm::Function& kernel, const llvm::Module& module,
                               const llvm::ControlFlow& flow);

// Whether a value is computed, in a few steps, from only what all threads of a block have in common.
bool is_common_to_block(std::string_view value, const llvm::Definitions& definitions, int steps = 8);

}  // namespace cp::spirv
