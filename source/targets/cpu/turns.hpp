// Makes the lanes of a warp run in step where they pass values through memory with no barrier.
#pragma once

#include "targets/cpu/merge.hpp"

namespace cp::cpu {

// On a GPU, all lanes of a warp make one access before any makes the next. So this marks a Wait::turn between
// two accesses if one writes, and one is volatile or is to a variable that neighbours.hpp finds. It also
// marks one between the lanes' stores and a fence, after which one lane often signals for them all.
void mark_turns(llvm::Function& kernel, const llvm::Module& module);

}  // namespace cp::cpu
