#include "control_flow.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace cp::host {
namespace {

// Depth first from `root`, each node after those that it leads to.
std::vector<size_t> postorder(const std::vector<std::vector<size_t>>& edges, size_t root) {
  std::vector<size_t> order;
  std::vector<bool> seen(edges.size());
  std::vector<std::pair<size_t, size_t>> path{{root, 0}};
  seen[root] = true;
  while (!path.empty()) {
    auto& [node, next] = path.back();
    if (next == edges[node].size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const size_t child = edges[node][next++]; !seen[child]) {
      seen[child] = true;
      path.emplace_back(child, 0);
    }
  }
  return order;
}

}  // namespace

ControlFlow::ControlFlow(const ir::Function& function)
    : exit(function.blocks.size()),
      successors(exit + 1),
      predecessors(exit + 1),
      returns(exit + 1),
      join(exit + 1, exit) {
  for (size_t block = 0; block < exit; ++block) indices_[function.blocks[block].label] = block;
  for (size_t block = 0; block < exit; ++block) {
    const ir::Instruction& last = function.blocks[block].instructions.back();
    std::set<size_t> targets;
    for (const std::string& label : last.labels) targets.insert(index(label));
    if (last.opcode == "ret") targets.insert(exit);
    successors[block].assign(targets.begin(), targets.end());
    for (const size_t target : targets) predecessors[target].push_back(block);
  }

  // Post-dominators, by Cooper, Harvey and Kennedy's iteration.
  const std::vector<size_t> order = postorder(predecessors, exit);
  std::vector<size_t> rank(exit + 1);
  for (size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  returns[exit] = true;
  for (bool changed = true; changed;) {
    changed = false;
    for (auto block = order.rbegin() + 1; block != order.rend(); ++block) {
      std::optional<size_t> common;
      for (size_t other : successors[*block]) {
        if (!returns[other]) continue;
        while (common && *common != other) {
          size_t& earlier = rank[*common] < rank[other] ? *common : other;
          earlier = join[earlier];
        }
        common = other;
      }
      changed |= !returns[*block] || join[*block] != *common;
      returns[*block] = true;
      join[*block] = *common;
    }
  }
}

std::vector<size_t> ControlFlow::reach(const std::vector<size_t>& starts,
                                       const std::function<bool(size_t)>& stops) const {
  std::set<size_t> found;
  for (std::vector<size_t> pending = starts; !pending.empty();) {
    const size_t block = pending.back();
    pending.pop_back();
    if (block == exit || stops(block) || !found.insert(block).second) continue;
    pending.insert(pending.end(), successors[block].begin(), successors[block].end());
  }
  return {found.begin(), found.end()};
}

Divergence::Divergence(const ir::Function& function, const ControlFlow& flow,
                       std::set<std::string, std::less<>> sources,
                       const std::set<std::string, std::less<>>& fixed)
    : varying_(std::move(sources)), fixed_(fixed), divergent_(flow.exit + 1), merges_(flow.exit + 1) {
  std::vector<bool> branched(flow.exit);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t block = 0; block < flow.exit; ++block) {
      const auto& instructions = function.blocks[block].instructions;
      for (const ir::Instruction& instruction : instructions) {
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

bool Divergence::varies(const ir::Instruction& instruction) const {
  bool found = false;
  for_each_use(instruction, [&](std::string_view name) { found = found || varies(name); });
  return found;
}

bool Divergence::is_pure(const ir::Instruction& instruction) const {
  static const std::set<std::string_view> impure{"phi", "alloca", "atomicrmw", "cmpxchg", "va_arg"};
  static constexpr std::string_view intrinsics[] = {"@llvm.smin.", "@llvm.smax.",  "@llvm.umin.",
                                                    "@llvm.umax.", "@llvm.abs.",   "@llvm.ctlz.",
                                                    "@llvm.cttz.", "@llvm.ctpop.", "@llvm.usub.sat."};
  if (instruction.opcode == "load") return fixed_.contains(instruction.operands[0].text);
  if (instruction.opcode == "call") {
    return std::ranges::any_of(intrinsics, [&](std::string_view name) { return instruction.is_call(name); });
  }
  return !instruction.result.empty() && !impure.contains(instruction.opcode);
}

void for_each_use(const ir::Instruction& instruction, const std::function<void(std::string_view)>& visit) {
  for (const ir::Value& operand : instruction.operands) {
    if (operand.text.starts_with('%')) visit(operand.text);
  }
  if (instruction.callee.starts_with('%')) visit(instruction.callee);
}

std::vector<std::set<std::string>> live_values(const ir::Function& function, const ControlFlow& flow,
                                               const std::vector<size_t>& blocks) {
  std::map<std::string_view, size_t> home;
  std::map<std::string_view, std::vector<size_t>> users;
  for (size_t block = 0; block < flow.exit; ++block) {
    for (const ir::Instruction& instruction : function.blocks[block].instructions) {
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

}  // namespace cp::host
