// How a kernel's control and values differ between the threads of a block.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ir/llvm/flow.hpp"
#include "targets/cpu/merge.hpp"

namespace cp::cpu {

using llvm::ControlFlow, llvm::count_phis, llvm::Definitions, llvm::for_each_use, llvm::Loops;

// Which values and blocks may differ between threads.
class Divergence {
 public:
  // The addresses in `fixed` point at memory that never changes.
  Divergence(const llvm::Function& function, const ControlFlow& flow,
             const std::set<std::string, std::less<>>& fixed);

  bool varies(std::string_view name) const { return varying_.contains(name); }
  bool varies(const llvm::Instruction& instruction) const;
  // Whether only some of the threads may reach the block.
  bool is_divergent(size_t block) const { return divergent_[block]; }
  // Whether repeating the instruction gives the same result and has no other effect.
  bool is_pure(const llvm::Instruction& instruction) const;

 private:
  void diverge_after(size_t block, const ControlFlow& flow);

  std::set<std::string, std::less<>> varying_;
  const std::set<std::string, std::less<>>& fixed_;
  std::vector<bool> divergent_;
  std::vector<bool> merges_;  // For each block: threads may arrive from different predecessors.
};

// For each of `blocks`, the instructions' results that are needed on entering it.
std::vector<std::set<std::string>> live_values(const llvm::Function& function, const ControlFlow& flow,
                                               const std::vector<size_t>& blocks);

}  // namespace cp::cpu
