// Translates the common statements of inline PTX, so that programs that have a few still run on the host.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// For the front end's IR, before define_arithmetic(). An asm call with anything else in it stays as it is.
void translate_inline_ptx(llvm::Module& module);

}  // namespace cp::cpu
