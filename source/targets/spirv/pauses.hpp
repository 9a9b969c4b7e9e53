// Gives kernels CUDA's barriers and warps, on SPIR-V's one barrier, which all threads of a block must reach
// together.
//
// A pause is a call at which a thread waits for others: a barrier, a warp function or a turn (turns.hpp).
// Where all threads are sure to reach a pause together, it becomes barriers in place, and a warp's values go
// through local memory.
//
// From the first pause of which that is not sure, the kernel runs in rounds. In a round each thread runs to
// its next pause, or to its end, and branches to the one place where all meet. There device/pauses.hip
// decides which threads go on in the next round. A thread that has finished keeps coming to the meeting until
// all have.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::spirv {

// Whether linked IR may need any of the steps below.
bool may_pause_or_report(std::string_view ir);

// Before the optimiser: has it inline each function that can pause or fault into the kernels.
void inline_pauses(llvm::Module& module);

// After the optimiser: replaces faults and pauses. Returns whether a kernel runs in rounds. The caller must
// then move values that outlive their basic block to memory, with LLVM's reg2mem, and call add_meetings().
bool replace_pauses(llvm::Module& module);
void add_meetings(llvm::Module& module);

// Whether the module calls the code in device/.
bool needs_device_code(const llvm::Module& module);

}  // namespace cp::spirv
