// Keeps the host able to write a `static __constant__` variable.
//
// The clang of ROCm 7 gives such a variable the same IR as a `const` one, so its optimiser puts the initial
// value into the kernels. To tell the two apart, the source is compiled again with __constant__ standing for
// __device__, which leaves only the `const` ones constant. Source with no such variable is compiled once.
#pragma once

#include <functional>
#include <string>

#include "ir/llvm/ir.hpp"

namespace cp::amd {

// Compiles the source to IR text, with `directives` before its first line. It is called up to three times.
using Translate = std::function<std::string(const std::string& directives, bool optimise)>;

// The source's IR, in which kernels read every such variable from memory.
llvm::Module with_writable_constants(const Translate& translate, const std::string& name);

}  // namespace cp::amd
