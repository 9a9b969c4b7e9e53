// Function pointers and virtual functions, which SPIR-V has only by an extension that few drivers take. In a
// linked program every possible callee is known. So a function's address becomes a number, and a call through
// a pointer becomes a switch over direct calls.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::spirv {

// Takes one unit as clang wrote it with -fwhole-program-vtables, and notes at each virtual call the class and
// the entry of its vtable. Without that, every function of the same type would be a possible callee, and
// drivers would refuse recursion that cannot happen.
std::string with_virtual_calls_noted(std::string ir, const std::string& name);

// Takes the linked program, before it is optimised. A call that has no possible callee stays as it is.
void replace_function_pointers(llvm::Module& module);

}  // namespace cp::spirv
