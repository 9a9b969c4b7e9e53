// Keeps the source lines of device code valid on its way to host code. These change nothing in a module that
// has no debug information.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// For the front end's IR of the file `source`. Takes the debug information from the functions of libcp's own
// headers, which exist only during the build. What such a function does then belongs to the line that calls
// it.
void hide_own_headers(llvm::Module& module, const std::string& source);

// Leaves only lines. A thread's variables have no one place in code that runs a whole block.
void drop_local_variables(llvm::Module& module);

// Describes the functions that were generated, so that the code in them counts as inlined from its source,
// and removes what describes variables that are gone. LLVM drops all debug information if any is
// inconsistent.
void complete_debug_information(llvm::Module& module);

// "file.cu:12", or nothing.
std::string source_place(llvm::Module& module, const llvm::Function& function,
                         const llvm::Instruction& instruction);

}  // namespace cp::cpu
