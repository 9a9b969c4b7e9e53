// Translates the common statements of inline PTX, so that programs that have a few still run on the host.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// For the front end's IR, before define_arithmetic(). An asm call with anything else in it stays as it is.
void translate_inline_ptx(llvm::Module& module);

// nvcc takes `%laneid` in an asm statement with operands, where clang wants `%%laneid`. The first tells
// whether clang's messages complain of that, and the second mends preprocessed source.
bool complains_of_registers(std::string_view messages);
std::string with_escaped_registers(std::string_view source);

}  // namespace cp::cpu
