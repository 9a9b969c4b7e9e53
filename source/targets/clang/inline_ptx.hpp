// Inline PTX in source, which clang does not always take as nvcc does.
#pragma once

#include "ir/llvm/ir.hpp"
#include "targets/clang/mending.hpp"

namespace cp::clang {

// nvcc takes `%laneid` in an asm statement with operands, where clang wants `%%laneid`.
Mending lone_percents();

// For a target that cannot run PTX, clang rejects its constraints, such as "=l", even in a function that no
// kernel calls. So each statement becomes a marker, and only one that outlasts the optimiser stops the build.
// A marker is an asm statement whose text is this and then a description of what cannot be built.
inline constexpr std::string_view refusal_marker = "; libcp refuses: ";

// Puts a marker with its file, line and text in place of each statement of PTX in preprocessed source.
std::string with_ptx_marked(std::string_view source);

// Fails with UNSUPPORTED if optimised IR has a marker.
void refuse_marked_code(const llvm::Module& module, std::string_view target);

}  // namespace cp::clang
