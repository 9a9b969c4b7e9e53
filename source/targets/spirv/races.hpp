// Finds the loads of a kernel that may race with its own stores, as that of a flag which ends a search does.
#pragma once

#include "ir/llvm/flow.hpp"

namespace cp::spirv {

// The results of those loads. Two threads of a block may get different values from one address there.
std::set<std::string, std::less<>> racing_loads(const llvm::Function& kernel, const llvm::Module& module,
                                                const llvm::ControlFlow& flow);

}  // namespace cp::spirv
