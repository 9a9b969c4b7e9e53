#include "targets/cpu/accesses.hpp"

#include <algorithm>

#include "policy/llvm/access.hpp"
#include "support/text.hpp"
#include "targets/cpu/pauses.hpp"

namespace cp::cpu {
namespace {

bool is_volatile(const policy::llvm::Access& access) {
  return (access.requested & CP_ACCESS_VOLATILE) != 0 || llvm::has_word(access.instruction->text, "volatile");
}

}  // namespace

Effects Accesses::effects(const llvm::Instruction& instruction) const {
  const auto access = policy::llvm::access_of(instruction);
  if (!access) return calls_kernel_code(instruction) ? reads | writes : 0;
  const auto effect = [&](const std::optional<llvm::Value>& pointer, Effects plain,
                          Effects in_step) -> Effects {
    if (!pointer || is_local(pointer->text)) return 0;
    return is_volatile(*access) || as_volatile_.contains(pointer->text) ? in_step : plain;
  };
  return effect(access->source, reads, reads_volatile) | effect(access->destination, writes, writes_volatile);
}

Effects Accesses::effects(const llvm::Block& block) const {
  Effects all = 0;
  for (const llvm::Instruction& instruction : block.instructions) all |= effects(instruction);
  return all;
}

bool Accesses::reads_afresh(const llvm::Instruction& instruction) const {
  const auto access = policy::llvm::access_of(instruction);
  if (!access || (!access->ordered && access->requested == 0)) return false;
  return access->shape == policy::llvm::Access::Shape::atomic ||
         (access->source && !is_local(access->source->text));
}

bool Accesses::lets_writes_show(const llvm::Instruction& instruction) const {
  return reads_afresh(instruction) || instruction.opcode == "fence" || instruction.callee == "asm" ||
         instruction.callee == cat('@', yield_symbol) || calls_kernel_code(instruction) ||
         (is_pause(instruction) && instruction.callee != barrier_mark);
}

bool Accesses::is_local(const std::string& pointer) const {
  return std::ranges::all_of(definitions_.origins(pointer), [&](const std::string& origin) {
    const llvm::Instruction* definition = definitions_.find(origin);
    return definition != nullptr && definition->opcode == "alloca";
  });
}

bool Accesses::calls_kernel_code(const llvm::Instruction& instruction) const {
  if (!instruction.is_call("@")) return instruction.is_call("%");
  const llvm::Function* callee = module_.function(instruction.callee);
  return callee != nullptr && !callee->blocks.empty();
}

Effects effects_of(const llvm::Function& function, const llvm::Module& module) {
  const Accesses accesses(function, module);
  Effects all = 0;
  for (const llvm::Block& block : function.blocks) all |= accesses.effects(block);
  return all;
}

bool exchanges_through_volatile(const llvm::Function& function, const llvm::Module& module) {
  const Accesses accesses(function, module);
  std::map<std::string, std::pair<Effects, std::set<std::string>>> arrays;  // By origin, with their pointers.
  return any_instruction(function, [&](const llvm::Instruction& instruction) {
    if (!is_one_of(instruction.opcode, {"load", "store"})) return false;
    const Effects effects = accesses.effects(instruction) & (reads_volatile | writes_volatile);
    if (effects == 0) return false;
    const std::string& pointer = instruction.operands.back().text;
    return std::ranges::any_of(accesses.definitions().origins(pointer), [&](const std::string& origin) {
      auto& [all, pointers] = arrays[origin];
      all |= effects;
      pointers.insert(pointer);
      return all == (reads_volatile | writes_volatile) && pointers.size() > 1;
    });
  });
}

bool may_communicate(const llvm::Function& function) {
  return any_instruction(function, [](const llvm::Instruction& instruction) {
    const auto access = policy::llvm::access_of(instruction);
    return instruction.opcode == "fence" || (access && (access->ordered || access->requested != 0));
  });
}

}  // namespace cp::cpu
