// Which of the C library's functions device code may call.
#pragma once

#include "targets/cpu/merge.hpp"

namespace cp::cpu {

[[noreturn]] void fail_undefined(const std::string& symbol);

// Fails with BUILD_FAILED if a merged module declares a C function that a GPU's library lacks, such as
// `gamma` or `getpid`. The loader would otherwise bind it to whatever has that name in this process's C
// library.
void check_library_calls(const llvm::Module& module);

}  // namespace cp::cpu
