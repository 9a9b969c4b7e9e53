// Adds turns (turns.hpp) where the threads of a kernel with warps signal through memory, as with a lock.
//
// A driver may run a block's threads one after another from pause to pause, and every pause involves the
// whole block. Without these turns, a lane would release a lock before the later lanes of its warp had
// written under it, and a thread that spins would keep the lock's holder at a pause for ever.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::spirv {

bool is_fence(const llvm::Instruction& instruction);

// Puts a turn in each loop that waits for memory to change, and before each fence that follows stores of
// several lanes. Fences get none if part of a warp can spin without the rest: it may be waiting for the
// lanes at the fence, which would wait for it in turn.
void mark_signals(llvm::Function& kernel, const llvm::Module& module,
                  bool (*is_pause)(const llvm::Instruction&));

}  // namespace cp::spirv
