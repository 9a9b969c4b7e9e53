// An outline of kernels: functions that do nothing, but have the kernels' lines, scopes and names.
//
// Before a program has loaded its kernels, gdb would move a breakpoint on a kernel's line to the next line of
// host code, and refuse a condition on the kernel's variables. So cpcc links the outline into the program.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// Takes host code with complete debug information. The result defines and needs no symbol.
llvm::Module outline_of(llvm::Module module);

// A line of IR that puts the outline's bitcode into the binary's section `.cp.outline`.
std::string outline_section(std::string_view bitcode);

}  // namespace cp::cpu
