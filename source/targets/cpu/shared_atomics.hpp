// One processor thread runs a whole block, so an atomic operation on shared memory needs no lock.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// Narrows the scope of a kernel's atomics on shared memory to one thread. They stay atomics for now, so that
// the later steps see which loops wait, and which threads cannot be vectorised.
void mark_shared_atomics(llvm::Function& kernel);

// Turns each such operation into a load and a store.
void unlock_shared_atomics(llvm::Function& function);

}  // namespace cp::cpu
