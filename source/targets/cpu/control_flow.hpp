// How a kernel's control and values differ between the threads of a block.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ir/llvm/divergence.hpp"
#include "targets/cpu/merge.hpp"

namespace cp::cpu {

using llvm::ControlFlow, llvm::count_phis, llvm::Definitions, llvm::Divergence, llvm::for_each_use,
    llvm::Loops;

// Whether repeating the instruction gives the same result and has no other effect. The addresses in `fixed`
// point at memory that never changes.
bool is_pure(const llvm::Instruction& instruction, const Divergence::Names& fixed);

Divergence divergence_of(const llvm::Function& function, const ControlFlow& flow,
                         const Divergence::Names& fixed);

// For each of `blocks`, the instructions' results that are needed on entering it.
std::vector<std::set<std::string>> live_values(const llvm::Function& function, const ControlFlow& flow,
                                               const std::vector<size_t>& blocks);

}  // namespace cp::cpu
