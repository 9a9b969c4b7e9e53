// Source with host code or standard headers, which hiprtc refuses. The installed clang reads it with libcp's
// own headers, as it does for every target. ROCm's compiler takes over from the unoptimised IR.
#pragma once

#include "ir/llvm/ir.hpp"
#include "targets/clang/dialect.hpp"

namespace cp::amd {

// Returns IR that still lacks ROCm's device libraries. Adds to `log`.
llvm::Module compile_whole_file(const build::Unit& source, const clang::Dialect& dialect,
                                const std::string& target, std::string& log);

}  // namespace cp::amd
