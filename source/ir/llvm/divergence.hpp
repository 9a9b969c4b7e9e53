// Which values and basic blocks of a kernel may differ between the threads of a block.
#pragma once

#include "ir/llvm/flow.hpp"

namespace cp::llvm {

class Divergence {
 public:
  using Names = std::set<std::string, std::less<>>;

  // `varying` has the values that are known to differ. `is_steady` tells whether an instruction other than a
  // phi gives all threads one result if they give it the same operands.
  Divergence(const Function& function, const ControlFlow& flow, Names varying,
             const std::function<bool(const Instruction&)>& is_steady);

  bool varies(std::string_view name) const { return varying_.contains(name); }
  // Whether any of its operands does.
  bool varies(const Instruction& instruction) const;
  // False if all threads are sure to run the block equally often, and together.
  bool is_divergent(size_t block) const { return divergent_[block]; }

 private:
  void diverge_after(size_t block, const ControlFlow& flow);

  Names varying_;
  std::vector<bool> divergent_;
  std::vector<bool> merges_;  // For each block: threads may arrive from different predecessors.
};

}  // namespace cp::llvm
