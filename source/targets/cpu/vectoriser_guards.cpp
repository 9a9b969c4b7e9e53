#include "targets/cpu/vectoriser_guards.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/text.hpp"
#include "targets/cpu/control_flow.hpp"

namespace cp::cpu {
namespace {

constexpr const char* zero = "@cp.zero";

// A line of IR that gives `result` the value zero.
std::string load_zero(const std::string& result, const std::string& type, llvm::Module& module) {
  if (std::ranges::find(module.globals, zero, &llvm::Global::name) == module.globals.end())
    module.globals.push_back({zero, "private externally_initialized", "constant", "i64", "0", ", align 8"});
  return cat(result, " = load ", type, ", ptr ", zero, '\n');
}

// Replaces each instruction that `lines` has with those lines of IR.
void rewrite_each(llvm::Function& function, const std::map<const llvm::Instruction*, std::string>& lines) {
  for (llvm::Block& block : function.blocks) {
    llvm::Block changed{block.label};
    for (const llvm::Instruction& instruction : block.instructions) {
      if (const auto found = lines.find(&instruction); found != lines.end())
        insert_lines(changed, changed.instructions.size(), found->second);
      else
        changed.instructions.push_back(instruction);
    }
    std::swap(block, changed);
  }
}

bool is_constant(const llvm::Value& value) { return !value.text.starts_with('%'); }

bool is_alloca(const std::string& pointer, const Definitions& definitions) {
  const llvm::Instruction* definition = definitions.find(pointer);
  return definition != nullptr && definition->opcode == "alloca";
}

// Whether the pointer is one of the region's cells or slots (regions.cpp), which nothing else can point at.
bool is_cell_or_slot(const std::string& pointer, const Definitions& definitions) {
  const llvm::Instruction* definition = definitions.find(pointer);
  const bool is_element = definition != nullptr && definition->opcode == "getelementptr";
  return is_alloca(pointer, definitions) ||
         (is_element ? definition->operands[0].text : pointer).starts_with("%cp.slot.");
}

// Spells an address without the constants that are added on the way, so p[i] and p[i + 1] give the same text.
std::string without_offsets(const std::string& value, const Definitions& definitions, int depth = 0) {
  const llvm::Instruction* definition = definitions.find(value);
  if (definition == nullptr || depth == 8) return value;
  const auto& operands = definition->operands;
  const std::string& opcode = definition->opcode;
  const bool adds =
      is_one_of(opcode, {"add", "getelementptr"}) || definition->text.starts_with("or disjoint");
  if (is_one_of(opcode, {"zext", "sext", "bitcast"}) ||
      (adds && std::all_of(operands.begin() + 1, operands.end(), is_constant)))
    return without_offsets(operands[0].text, definitions, depth + 1);
  if (opcode != "getelementptr") return value;
  std::string text = cat(definition->type, ' ', without_offsets(operands[0].text, definitions, depth + 1));
  for (size_t i = 1; i < operands.size(); ++i) {
    if (!is_constant(operands[i]))
      text += cat(' ', i, ':', without_offsets(operands[i].text, definitions, depth + 1));
  }
  return text;
}

std::string at_hidden_offset(const llvm::Instruction& access, size_t run, size_t serial,
                             llvm::Module& module) {
  const std::string& pointer = access.operands.back().text;
  const std::string moved = cat("%cp.moved.", serial);
  std::string text = access.str();
  text.replace(text.rfind(cat(' ', pointer)) + 1, pointer.size(), moved);
  return cat(load_zero(moved + ".zero", "i64", module), moved, ".offset = mul i64 ", moved, ".zero, ", run,
             '\n', moved, " = getelementptr i8, ptr ", pointer, ", i64 ", moved, ".offset\n", text, '\n');
}

// The number of bits of a scalar integer of a usual size; otherwise 0.
uint64_t bits_of(const std::string& type) {
  return is_one_of(type, {"i8", "i16", "i32", "i64"}) ? parse_number(type.substr(1)).value_or(0) : 0;
}

// Whether the instruction keeps fewer than 32 of a value's low bits, or may once its operands are known.
bool narrows(const llvm::Instruction& instruction, const Definitions& definitions) {
  const auto& operands = instruction.operands;
  const uint64_t bits = operands.empty() ? 0 : bits_of(operands[0].type);
  if (bits == 0) return false;
  if (is_one_of(instruction.opcode, {"zext", "sext"})) return bits < 32 && bits_of(instruction.type) != 0;
  const auto constant = parse_number(operands.back().text);
  if (instruction.opcode == "and")
    return !is_constant(operands.back()) || constant.value_or(~0U) <= INT32_MAX;
  if (is_one_of(instruction.opcode, {"urem", "srem"})) return std::has_single_bit(constant.value_or(0));
  if (instruction.opcode != "ashr") return false;
  // A shift left and back, with perhaps a sum between, is how LLVM extends a sign in place.
  const llvm::Instruction* shift = definitions.find(operands[0].text);
  if (shift != nullptr && shift->opcode == "add") shift = definitions.find(shift->operands[0].text);
  return shift != nullptr && shift->opcode == "shl" &&
         parse_number(shift->operands.back().text).value_or(bits) + 32 > bits;
}

// The values that become part of an address here, or may after inlining or once a variable is in a register.
std::vector<std::string> used_as_indices(const llvm::Function& function, const Definitions& definitions,
                                         const llvm::Module& module) {
  std::vector<std::string> values;
  any_instruction(function, [&](const llvm::Instruction& each) {
    const llvm::Function* callee = each.callee.empty() ? nullptr : module.function(each.callee);
    const bool to_variable = each.opcode == "store" && (is_alloca(each.operands[1].text, definitions) ||
                                                        definitions.find(each.operands[1].text) == nullptr);
    if (is_one_of(each.opcode, {"getelementptr", "inttoptr", "ret"}) || to_variable ||
        (callee != nullptr && !callee->blocks.empty())) {
      for (const llvm::Value& operand : each.operands) values.push_back(operand.text);
    }
    return false;
  });
  return values;
}

// The value or number that the instruction gives, now that the zero is known. Empty if it is not that simple.
std::string unguarded(const llvm::Instruction& instruction,
                      const std::map<std::string, std::string>& numbers) {
  const auto number = [&](size_t operand) {
    const auto found = numbers.find(instruction.operands[operand].text);
    return found == numbers.end() ? std::string() : found->second;
  };
  if (instruction.opcode == "load") return instruction.operands[0].text == zero ? "0" : "";
  if (is_one_of(instruction.opcode, {"zext", "sext"})) return number(0);
  if (instruction.opcode != "xor") return "";
  if (number(0) == "0") return instruction.operands[1].text;
  return number(1) == "0" ? instruction.operands[0].text : "";
}

}  // namespace

// A "run" is loads with no store between them, or stores to one array in one block with no other access
// between them. Accesses may be joined within a run, so each run of loads but the first gets an offset of its
// own, and so does each run of stores.
bool keep_access_order(llvm::Function& thread, llvm::Module& module) {
  const ControlFlow flow(thread);
  const Definitions definitions(thread);
  std::map<const llvm::Instruction*, std::string> lines;
  std::map<std::string, size_t> runs;  // How many of loads, and of stores, have begun.
  std::string current;                 // What the accesses of the current run have in common.
  for (const size_t block : flow.forward_order()) {
    const bool repeats =
        std::ranges::count(flow.reach(flow.successors[block], [](size_t) { return false; }), block) != 0;
    for (const llvm::Instruction& access : thread.blocks[block].instructions) {
      if (access.is_call("@llvm.mem")) return false;
      if (!is_one_of(access.opcode, {"load", "store"})) continue;
      const std::string& pointer = access.operands.back().text;
      if (is_cell_or_slot(pointer, definitions)) continue;
      std::string common = access.opcode;
      if (access.opcode == "store") {
        if (repeats) return false;  // Unrolling would give the copies of a store the same offset.
        common += cat(' ', block, ' ', access.operands[0].type, ' ', without_offsets(pointer, definitions));
      }
      if (std::exchange(current, common) != common) ++runs[access.opcode];
      if (const size_t run = runs[access.opcode] - 1; run != 0)
        lines[&access] = at_hidden_offset(access, run, lines.size(), module);
    }
  }
  rewrite_each(thread, lines);
  return true;
}

void hide_narrow_indices(llvm::Module& module) {
  for (llvm::Function& function : module.functions) {
    if (function.suffix.ends_with(vectorised_attribute)) continue;
    const Definitions definitions(function);
    std::map<const llvm::Instruction*, std::string> lines;
    std::set<const llvm::Instruction*> seen;
    for (auto pending = used_as_indices(function, definitions, module); !pending.empty();) {
      const llvm::Instruction* step = definitions.find(pending.back());
      pending.pop_back();
      if (step == nullptr || is_one_of(step->opcode, {"load", "icmp", "fcmp"}) || !seen.insert(step).second)
        continue;
      if (!narrows(*step, definitions)) {
        for (const llvm::Value& operand : step->operands) pending.push_back(operand.text);
        continue;
      }
      const std::string type = module.result_type(*step);
      const std::string narrow = cat("%cp.narrow.", lines.size());
      lines[step] = cat(narrow, " = ", step->text, '\n', load_zero(narrow + ".zero", type, module),
                        step->result, " = xor ", type, ' ', narrow, ", ", narrow, ".zero\n");
    }
    if (!lines.empty()) rewrite_each(function, lines);
  }
}

void remove_guards(llvm::Module& module) {
  for (llvm::Function& function : module.functions) {
    std::map<std::string, std::string> numbers;  // The values that turn out to be constants.
    for_each_instruction(function, [&](llvm::Instruction& each) {
      const std::string plain = unguarded(each, numbers);
      if (plain.empty()) return;
      if (parse_number(plain)) numbers[each.result] = plain;
      const std::string type = module.result_type(each);
      each = llvm::Instruction(cat(each.result, " = bitcast ", type, ' ', plain, " to ", type));
    });
  }
}

}  // namespace cp::cpu
