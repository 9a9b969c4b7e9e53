#include "ir/llvm/flow.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace cp::llvm {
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

ControlFlow::ControlFlow(const Function& function)
    : exit(function.blocks.size()),
      successors(exit + 1),
      predecessors(exit + 1),
      returns(exit + 1),
      join(exit + 1, exit) {
  for (size_t block = 0; block < exit; ++block) indices_[function.blocks[block].label] = block;
  for (size_t block = 0; block < exit; ++block) {
    const Instruction& last = function.blocks[block].instructions.back();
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

std::vector<size_t> ControlFlow::forward_order() const {
  std::vector<size_t> order = postorder(successors, 0);
  std::erase(order, exit);
  std::ranges::reverse(order);
  return order;
}

// One pass in forward order is enough, unless a loop has a second entry.
std::vector<size_t> ControlFlow::dominators() const {
  std::vector<size_t> dominator(exit);
  std::vector<size_t> depth(exit);  // From 1 at the entry, and 0 for a block that has not been visited.
  for (const size_t block : forward_order()) {
    std::optional<size_t> common;
    for (size_t other : predecessors[block]) {
      if (depth[other] == 0) continue;
      while (common && *common != other) {
        size_t& deeper = depth[*common] > depth[other] ? *common : other;
        deeper = dominator[deeper];
      }
      common = other;
    }
    dominator[block] = common.value_or(0);
    depth[block] = depth[dominator[block]] + 1;
  }
  return dominator;
}

// A block's place lists the ranks of its loops' headers, outermost first, and then its own rank.
Loops::Loops(const ControlFlow& flow) : places_(flow.exit + 1) {
  const std::vector<size_t> order = flow.forward_order();
  std::vector<size_t> rank(flow.exit + 1);  // From 1, and 0 for a block that nothing reaches.
  for (size_t i = 0; i < order.size(); ++i) rank[order[i]] = i + 1;
  for (const size_t header : order) {
    const auto is_later = [&](size_t block) { return rank[block] >= rank[header]; };
    Loop loop{header, {header}};
    std::ranges::copy_if(flow.predecessors[header], std::back_inserter(loop.latches), is_later);
    if (loop.latches.empty()) continue;
    for (std::vector<size_t> pending = loop.latches; !pending.empty();) {
      const size_t block = pending.back();
      pending.pop_back();
      if (loop.blocks.insert(block).second)
        std::ranges::copy_if(flow.predecessors[block], std::back_inserter(pending), is_later);
    }
    for (const size_t block : loop.blocks) places_[block].push_back(rank[header]);
    list.push_back(std::move(loop));
  }
  for (size_t block = 0; block <= flow.exit; ++block) places_[block].push_back(rank[block]);
}

Loops::Place Loops::end_of_loop(size_t block) const {
  Place end = places_[block];
  end.back() = SIZE_MAX;
  return end;
}

Definitions::Definitions(const Function& function) {
  for (const Block& block : function.blocks) {
    for (const Instruction& instruction : block.instructions) {
      if (!instruction.result.empty()) instructions_[instruction.result] = &instruction;
    }
  }
}

const Instruction* Definitions::find(std::string_view name) const {
  const auto found = instructions_.find(name);
  return found == instructions_.end() ? nullptr : found->second;
}

std::set<std::string> Definitions::origins(const std::string& pointer) const {
  std::set<std::string> found;
  std::set<std::string> seen;
  for (std::vector<std::string> pending{pointer}; !pending.empty();) {
    const std::string value = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(value).second) continue;
    const Instruction* definition = find(value);
    if (definition != nullptr &&
        is_one_of(definition->opcode, {"getelementptr", "bitcast", "addrspacecast", "phi", "select"})) {
      for (const Value& operand : definition->operands) {
        if (operand.type.starts_with("ptr")) pending.push_back(operand.text);
      }
    } else {
      found.insert(value);
    }
  }
  return found;
}

size_t count_phis(const Block& block) {
  return std::ranges::count(block.instructions, "phi", &Instruction::opcode);
}

void for_each_use(const Instruction& instruction, const std::function<void(std::string_view)>& visit) {
  for (const Value& operand : instruction.operands) {
    if (operand.text.starts_with('%')) visit(operand.text);
  }
  if (instruction.callee.starts_with('%')) visit(instruction.callee);
}

}  // namespace cp::llvm
