// Which of the C library's functions device code may call.
#pragma once

#include "targets/cpu/merge.hpp"

namespace cp::cpu {

[[noreturn]] void fail_undefined(const std::string& symbol);

// Fails with BUILD_FAILED if a merged module declares a C function that a GPU lacks, such as `gamma` or
// `getpid`. load() would otherwise bind it to the function of that name in the C library of this process.
void check_library_calls(const llvm::Module& module);

}  // namespace cp::cpu
