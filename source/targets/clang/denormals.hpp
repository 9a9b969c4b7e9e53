// Flushing float's denormals to zero in LLVM IR, as --ftz=true asks, while double keeps its own.
#pragma once

#include "targets/clang/rewriter.hpp"

namespace cp::clang {

// The attribute by which clang marks the functions that flush.
inline constexpr std::string_view flush_attribute = R"("denormal-fp-math-f32"="preserve-sign,preserve-sign")";

bool flushes_denormals(const llvm::Function& function, const llvm::Module& module);

// Which operations get flushing code. `calls` is for code that runs in a processor mode which flushes: that
// mode covers the processor's arithmetic, but not library functions that read a number's bits.
enum class Flush { everything, calls };

// Adds instructions that flush the operands and results of a function's operations on float.
void flush_denormals(llvm::Function& function, const llvm::Module& module, Flush what);

}  // namespace cp::clang
