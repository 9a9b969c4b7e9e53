// Device code that only an NVIDIA GPU can run: inline PTX, and the built-ins of its compilers.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

bool has_gpu_only_code(const llvm::Module& module);

// Fails with BUILD_FAILED, the construct and its source line, if a merged module has any.
void refuse_gpu_only_code(llvm::Module& module);

}  // namespace cp::cpu
