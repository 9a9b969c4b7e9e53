// The memory that each thread of a kernel has to itself.
#pragma once

#include <set>
#include <string>

#include "targets/cpu/merge.hpp"

namespace cp::cpu {

// The threads of a block share their arguments, so each needs a copy of a struct that the kernel may write.
// Returns the addresses within the other structs.
std::set<std::string, std::less<>> copy_written_parameters(llvm::Function& kernel,
                                                           const llvm::Module& module);

// Checks the size of the local arrays. If they must outlive a barrier, moves them from the stack to
// %cp.private and returns the bytes that one thread takes there.
uint64_t place_local_arrays(llvm::Function& kernel, const llvm::Module& module, bool has_barriers);

}  // namespace cp::cpu
