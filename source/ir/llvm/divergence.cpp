#include "ir/llvm/divergence.hpp"

#include <algorithm>

namespace cp::llvm {

Divergence::Divergence(const Function& function, const ControlFlow& flow, Names varying,
                       const std::function<bool(const Instruction&)>& is_steady)
    : varying_(std::move(varying)), divergent_(flow.exit + 1), merges_(flow.exit + 1) {
  std::vector<bool> branched(flow.exit);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t block = 0; block < flow.exit; ++block) {
      const auto& instructions = function.blocks[block].instructions;
      for (const Instruction& instruction : instructions) {
        if (instruction.result.empty() || varies(instruction.result)) continue;
        const bool steady = instruction.opcode == "phi" ? !merges_[block] : is_steady(instruction);
        if (steady && !divergent_[block] && !varies(instruction)) continue;
        varying_.insert(instruction.result);
        changed = true;
      }
      if (!branched[block] && varies(instructions.back())) {
        branched[block] = changed = true;
        diverge_after(block, flow);
      }
    }
  }
}

void Divergence::diverge_after(size_t block, const ControlFlow& flow) {
  const size_t join = flow.join[block];
  const auto& targets = flow.successors[block];
  for (const size_t inner : flow.reach(targets, [&](size_t other) { return other == join; }))
    divergent_[inner] = true;
  if (std::ranges::count_if(targets, [&](size_t target) { return flow.returns[target]; }) > 1)
    merges_[join] = true;
}

bool Divergence::varies(const Instruction& instruction) const {
  bool found = false;
  for_each_use(instruction, [&](std::string_view name) { found = found || varies(name); });
  return found;
}

}  // namespace cp::llvm
