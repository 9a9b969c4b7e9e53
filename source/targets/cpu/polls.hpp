// Finds the loops in which a thread may wait for another to write something, as `while (!*flag);` does.
#pragma once

#include "targets/cpu/merge.hpp"

namespace cp::cpu {

// Makes each such loop of a kernel pause now and then, so that the thread that it waits for gets to run.
void mark_polls(llvm::Function& kernel, const llvm::Module& module);

// Whether the function has a loop that would get a poll if it were in a kernel.
bool may_wait(const llvm::Function& function, const llvm::Module& module);

// Stricter: whether a loop's exit depends on a volatile or atomic read that is no compare-and-swap retry.
bool waits_for_write(const llvm::Function& function, const llvm::Module& module);

}  // namespace cp::cpu
