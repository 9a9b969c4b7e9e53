#include "targets/cpu/control_flow.hpp"

#include <algorithm>
#include <utility>

#include "targets/cpu/context.hpp"

namespace cp::cpu {

Divergence::Divergence(const llvm::Function& function, const ControlFlow& flow,
                       const std::set<std::string, std::less<>>& fixed)
    : varying_{"%cp.item", "%cp.round", thread_id.value(0), thread_id.value(1), thread_id.value(2)},
      fixed_(fixed),
      divergent_(flow.exit + 1),
      merges_(flow.exit + 1) {
  std::vector<bool> branched(flow.exit);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t block = 0; block < flow.exit; ++block) {
      const auto& instructions = function.blocks[block].instructions;
      for (const llvm::Instruction& instruction : instructions) {
        if (instruction.result.empty() || varies(instruction.result)) continue;
        const bool steady = instruction.opcode == "phi" ? !merges_[block] : is_pure(instruction);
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

bool Divergence::varies(const llvm::Instruction& instruction) const {
  bool found = false;
  for_each_use(instruction, [&](std::string_view name) { found = found || varies(name); });
  return found;
}

bool Divergence::is_pure(const llvm::Instruction& instruction) const {
  static constexpr std::string_view intrinsics[] = {"@llvm.smin.", "@llvm.smax.",  "@llvm.umin.",
                                                    "@llvm.umax.", "@llvm.abs.",   "@llvm.ctlz.",
                                                    "@llvm.cttz.", "@llvm.ctpop.", "@llvm.usub.sat."};
  if (instruction.opcode == "load") return fixed_.contains(instruction.operands[0].text);
  if (instruction.opcode == "call") {
    return std::ranges::any_of(intrinsics, [&](std::string_view name) { return instruction.is_call(name); });
  }
  return !instruction.result.empty() &&
         !is_one_of(instruction.opcode, {"phi", "alloca", "atomicrmw", "cmpxchg", "va_arg"});
}

std::vector<std::set<std::string>> live_values(const llvm::Function& function, const ControlFlow& flow,
                                               const std::vector<size_t>& blocks) {
  std::map<std::string_view, size_t> home;
  std::map<std::string_view, std::vector<size_t>> users;
  for (size_t block = 0; block < flow.exit; ++block) {
    for (const llvm::Instruction& instruction : function.blocks[block].instructions) {
      if (!instruction.result.empty()) home[instruction.result] = block;
      if (instruction.opcode != "phi") {
        for_each_use(instruction, [&](std::string_view name) { users[name].push_back(block); });
        continue;
      }
      for (size_t i = 0; i < instruction.labels.size(); ++i) {
        users[instruction.operands[i].text].push_back(flow.index(instruction.labels[i]));
      }
    }
  }
  std::vector<std::set<std::string>> live(blocks.size());
  std::vector<const char*> visitor(flow.exit);  // The last value that was live on entering each block.
  for (const auto& [name, defined] : home) {
    for (std::vector<size_t>& pending = users[name]; !pending.empty();) {
      const size_t block = pending.back();
      pending.pop_back();
      if (block == defined || std::exchange(visitor[block], name.data()) == name.data()) continue;
      pending.insert(pending.end(), flow.predecessors[block].begin(), flow.predecessors[block].end());
    }
    for (size_t i = 0; i < blocks.size(); ++i) {
      if (visitor[blocks[i]] == name.data()) live[i].emplace(name);
    }
  }
  return live;
}

}  // namespace cp::cpu
