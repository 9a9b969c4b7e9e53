#include "targets/cpu/turns.hpp"

#include <algorithm>

#include "policy/llvm/access.hpp"
#include "support/text.hpp"
#include "targets/cpu/accesses.hpp"
#include "targets/cpu/context.hpp"
#include "targets/cpu/neighbours.hpp"
#include "targets/cpu/pauses.hpp"

namespace cp::cpu {
namespace {

constexpr Effects stores_by_lane = 2 * writes_volatile;  // To an address that may differ between lanes.

bool joins_whole_warp(const llvm::Instruction& instruction) {
  return is_pause(instruction) && (instruction.operands.empty() || instruction.operands[0].text == "-1");
}

// Whether a value is computed, in a few steps, from only constants, parameters and the block's indices.
bool is_common_to_block(std::string_view value, const Definitions& definitions, int steps = 8) {
  const llvm::Instruction* definition = definitions.find(value);
  if (definition == nullptr) return !value.starts_with(cat("%cp.", thread_id.name));
  bool common =
      steps > 0 && !is_one_of(definition->opcode, {"phi", "load", "call", "alloca", "atomicrmw", "cmpxchg"});
  for_each_use(*definition, [&](std::string_view used) {
    common = common && is_common_to_block(used, definitions, steps - 1);
  });
  return common;
}

bool writes_by_lane(const llvm::Instruction& writer, const Definitions& definitions) {
  const auto access = policy::llvm::access_of(writer);
  return !access || !is_common_to_block(access->destination.value().text, definitions);
}

// For each block where ways meet or a loop is left, the effects of all the code that some lanes may still be
// in when others get there. A turn inside that code does not order it before the lanes that went round it.
std::vector<Effects> effects_left_behind(const llvm::Function& kernel, const ControlFlow& flow,
                                         const Accesses& accesses) {
  std::vector<Effects> own;
  own.reserve(kernel.blocks.size());
  for (const llvm::Block& block : kernel.blocks) own.push_back(accesses.effects(block));
  std::vector<Effects> behind(flow.exit + 1);
  const std::vector<size_t> forks = flow.dominators();
  for (const size_t block : flow.forward_order()) {
    std::set<size_t> seen{block, forks[block]};
    for (std::vector<size_t> pending{block}; !pending.empty();) {
      const size_t inner = pending.back();
      pending.pop_back();
      for (const size_t before : flow.predecessors[inner]) {
        if (!seen.insert(before).second) continue;
        behind[block] |= own[before];
        pending.push_back(before);
      }
    }
  }
  for (const Loops::Loop& loop : Loops(flow).list) {
    Effects all = 0;
    for (const size_t block : loop.blocks) all |= own[block];
    for (const size_t block : loop.blocks) {
      for (const size_t next : flow.successors[block]) behind[next] |= loop.blocks.contains(next) ? 0 : all;
    }
  }
  return behind;
}

// For each block, the instructions that need a turn before them.
std::vector<std::set<size_t>> find_turns(const llvm::Function& kernel, const Accesses& accesses) {
  const ControlFlow flow(kernel);
  std::vector<std::set<size_t>> turns(flow.exit);
  // For each block, the effects that no pause has ordered yet.
  std::vector<Effects> on_entering = effects_left_behind(kernel, flow, accesses);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t block = 0; block < flow.exit; ++block) {
      const auto& instructions = kernel.blocks[block].instructions;
      Effects seen = on_entering[block];
      bool after_common_store = false;
      for (size_t at = 0; at < instructions.size(); ++at) {
        const Effects effects = accesses.effects(instructions[at]);
        const bool by_lane = (effects & (writes | writes_volatile)) != 0 &&
                             writes_by_lane(instructions[at], accesses.definitions());
        // Two stores in a row that each go to one address for all lanes leave the same values in any order of
        // the lanes. A turn would only delay the second, and another block may count on seeing it at once.
        const bool common_store =
            effects == writes_volatile && instructions[at].opcode == "store" && !by_lane;
        const Effects awaited = instructions[at].opcode == "fence" ? stores_by_lane : conflicts_of(effects);
        const bool conflicts = (seen & awaited) != 0 && !(common_store && after_common_store);
        if (effects != 0) after_common_store = common_store;
        if (conflicts || instructions[at].callee == active_lanes_mark) turns[block].insert(at);
        if (turns[block].contains(at) || joins_whole_warp(instructions[at])) seen = 0;
        seen |= effects | (by_lane ? stores_by_lane : 0);
      }
      for (const size_t next : flow.successors[block]) {
        changed |= (seen & ~on_entering[next]) != 0 && next <= block;
        on_entering[next] |= seen;
      }
    }
  }
  return turns;
}

}  // namespace

void mark_turns(llvm::Function& kernel, const llvm::Module& module) {
  const auto turns = find_turns(kernel, {kernel, module, pointers_shared_by_neighbours(kernel, module)});
  for (size_t block = 0; block < turns.size(); ++block) {
    auto& instructions = kernel.blocks[block].instructions;
    for (auto at = turns[block].rbegin(); at != turns[block].rend(); ++at)
      instructions.insert(instructions.begin() + static_cast<ptrdiff_t>(*at), call_of(turn_mark));
  }
  // Lanes that skip a part of a loop must not start the next round before the others have ended this one.
  const ControlFlow flow(kernel);
  for (const Loops::Loop& loop : Loops(flow).list) {
    if (loop.blocks.size() == 1 ||
        std::ranges::all_of(loop.blocks, [&](size_t each) { return turns[each].empty(); }))
      continue;
    llvm::Block& header = kernel.blocks[loop.header];
    insert_lines(header, count_phis(header), call_of(round_mark).str());
  }
}

}  // namespace cp::cpu
