#include "policy/ptx/definitions.hpp"

#include <algorithm>
#include <numeric>

namespace cp::policy::ptx {
namespace {

// Many registers that live across many blocks would need quadratic work. Past this budget a register holds
// any of its definitions, which is coarser but still true.
constexpr size_t free_joins = 1 << 16;
constexpr size_t joins_per_instruction = 4;

constexpr uint32_t every_block = UINT32_MAX;

}  // namespace

Definitions::Definitions(const Code& code, flow::Function& graph)
    : code_(code),
      graph_(graph),
      starts_(code.registers.size() + 2),
      budget_(free_joins + joins_per_instruction * code.instructions.size()) {
  std::vector<Definition> written;
  written.reserve(code.instructions.size());
  for (uint32_t index = 0; index < code.formal_registers.size(); ++index)
    if (const auto reg = code.formal_registers[index]) written.push_back({*reg, 0, index});
  for (uint32_t index = 0; index < code.instructions.size(); ++index) {
    const Instruction& instruction = code.instructions[index];
    uint32_t lane = 0;
    for (const Atom& atom : code.destination(instruction)) {
      if (atom.kind == Atom::Kind::reg)
        written.push_back({atom.index, index, lane, instruction.guarded || atom.part});
      ++lane;
    }
  }
  for (const Definition& definition : written) ++starts_[definition.reg + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  all_.resize(written.size());
  for (const Definition& definition : written) all_[starts_[definition.reg + 1]++] = definition;
}

flow::Value Definitions::value_of(Definition& definition) {
  if (definition.value == flow::integer_node) {
    definition.value = graph_.reserve();
    open_.push_back(definition);
  }
  return definition.value;
}

std::span<const Definitions::Definition> Definitions::writers(const Atom& atom) const {
  if (atom.kind != Atom::Kind::reg) return {};
  return {all_.data() + starts_[atom.index], all_.data() + starts_[atom.index + 1]};
}

flow::Value Definitions::read(uint32_t reg, uint32_t instruction) {
  const std::span<Definition> all = of(reg);
  if (all.size() == 1) return value_of(all[0]);
  if (all.empty()) return anywhere(reg);
  const uint32_t block = code_.instructions[instruction].block;
  const auto after = std::ranges::lower_bound(all, instruction, {}, &Definition::instruction);
  if (after != all.begin() && code_.instructions[after[-1].instruction].block == block)
    return value_of(after[-1]);
  return at_start(reg, block);
}

flow::Value Definitions::at_start(uint32_t reg, uint32_t block) {
  auto& joins = joins_[reg];
  if (const auto found = joins.find(block); found != joins.end()) return found->second;
  const size_t cost = 1 + code_.predecessors[block].size();
  if (cost > budget_) return anywhere(reg);
  budget_ -= cost;
  open_joins_.push_back({reg, block, graph_.reserve()});
  return joins[block] = open_joins_.back().value;
}

flow::Value Definitions::anywhere(uint32_t reg) {
  flow::Value& value = joins_[reg][every_block];
  if (value != flow::integer_node) return value;
  std::vector<flow::Value> inputs;
  for (Definition& definition : of(reg)) inputs.push_back(value_of(definition));
  return value = graph_.add(flow::Op::merge, inputs);
}

void Definitions::complete(const Join& join) {
  const std::span<Definition> all = of(join.reg);
  const auto block_of = [&](const Definition& definition) {
    return code_.instructions[definition.instruction].block;
  };
  // A join that nothing reaches has only itself as an input: it stays empty, and adds nothing to others.
  std::vector<flow::Value> inputs{join.value};
  for (const uint32_t block : code_.predecessors[join.block]) {
    const auto after = std::ranges::upper_bound(all, block, {}, block_of);
    const bool defines = after != all.begin() && block_of(after[-1]) == block;
    inputs.push_back(defines ? value_of(after[-1]) : at_start(join.reg, block));
  }
  graph_.define(join.value, flow::Op::merge, std::span(inputs).subspan(inputs.size() > 1 ? 1 : 0));
}

std::optional<Definitions::Definition> Definitions::next() {
  while (!open_joins_.empty()) {
    const Join join = open_joins_.back();
    open_joins_.pop_back();
    complete(join);
  }
  if (open_.empty()) return std::nullopt;
  Definition definition = open_.back();
  open_.pop_back();
  if (definition.partial && of(definition.reg).size() > 1) {
    const flow::Value merged = definition.value;
    definition.value = graph_.reserve();
    graph_.define(merged, flow::Op::merge, {definition.value, read(definition.reg, definition.instruction)});
  }
  return definition;
}

}  // namespace cp::policy::ptx
