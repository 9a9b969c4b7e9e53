// Makes atomics of system scope hold on pinned, managed and a peer's memory.
//
// PCIe carries only an integer add, an exchange and a compare-exchange. Any other atomic instruction holds
// for one device alone, so it has to become a loop around a compare-exchange. AMD's compiler
// makes that loop for a minimum, a maximum, nand and floating point; this makes it for the rest.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::amd {

void widen_system_atomics(llvm::Module& module);

// Says of each atomic which memory it may be on, which versions of clang assume differently. An integer
// instruction holds within the device on any memory. A floating-point one may do nothing, so it gets no mark.
void mark_memory_kinds(llvm::Module& module);

}  // namespace cp::amd
