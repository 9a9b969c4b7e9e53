#include "targets/cpu/control_flow.hpp"

#include <algorithm>
#include <utility>

#include "targets/cpu/context.hpp"

namespace cp::cpu {

bool is_pure(const llvm::Instruction& instruction, const Divergence::Names& fixed) {
  static constexpr std::string_view intrinsics[] = {"@llvm.smin.", "@llvm.smax.",  "@llvm.umin.",
                                                    "@llvm.umax.", "@llvm.abs.",   "@llvm.ctlz.",
                                                    "@llvm.cttz.", "@llvm.ctpop.", "@llvm.usub.sat."};
  if (instruction.opcode == "load") return fixed.contains(instruction.operands[0].text);
  if (instruction.opcode == "call") {
    return std::ranges::any_of(intrinsics, [&](std::string_view name) { return instruction.is_call(name); });
  }
  return !instruction.result.empty() &&
         !is_one_of(instruction.opcode, {"phi", "alloca", "atomicrmw", "cmpxchg", "va_arg"});
}

Divergence divergence_of(const llvm::Function& function, const ControlFlow& flow,
                         const Divergence::Names& fixed) {
  return {function,
          flow,
          {"%cp.item", "%cp.round", thread_id.value(0), thread_id.value(1), thread_id.value(2)},
          [&](const llvm::Instruction& instruction) { return is_pure(instruction, fixed); }};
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
