// Finds where a kernel computes the thread's number in its block, as each warp function does for its lane.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// Replaces threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z) with %cp.item. In a warp that
// runs in lockstep each lane's number is then a constant, and so is a shuffle's pattern.
void use_thread_number(llvm::Function& kernel);

}  // namespace cp::cpu
