// The memory that each thread of a kernel has to itself.
#pragma once

#include <set>
#include <string>

#include "targets/cpu/merge.hpp"

namespace cp::cpu {

// Gives each thread a copy of every by-value struct that the kernel may write, since a block's threads share
// their arguments. Returns the addresses within the structs that are only read.
std::set<std::string, std::less<>> copy_written_parameters(llvm::Function& kernel,
                                                           const llvm::Module& module);

// Checks the size of the local arrays. If the kernel pauses, moves them from the stack to
// %cp.private, and returns the bytes that one thread takes there.
uint64_t place_local_arrays(llvm::Function& kernel, const llvm::Module& module, bool pauses);

}  // namespace cp::cpu
