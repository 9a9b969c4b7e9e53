#include "targets/cpu/context.hpp"

#include <algorithm>

#include "targets/cpu/control_flow.hpp"

namespace cp::cpu {
namespace {

std::string field_address(std::string_view name, size_t offset) {
  return cat(name, " = getelementptr i8, ptr %cp.state, i64 ", offset, '\n');
}

// The 32-bit value that an index is zero-extended from, or null.
const llvm::Value* unsigned_index(const llvm::Value& index, const Definitions& definitions) {
  const llvm::Instruction* cast = definitions.find(index.text);
  const bool extends = cast != nullptr && cast->opcode == "zext" && cast->operands[0].type == "i32";
  return extends && !llvm::has_word(cast->text, "nneg") ? cast->operands.data() : nullptr;
}

// An address in shared memory has 32 bits on a GPU, so an unsigned index that has wrapped around steps
// backwards. It does so here too once it is no longer extended: getelementptr takes a narrow index as signed.
void wrap_shared_addresses(llvm::Function& function) {
  const Definitions definitions(function);
  std::vector<std::pair<llvm::Instruction*, std::string>> rewritten;
  for_each_instruction(function, [&](llvm::Instruction& address) {
    if (address.opcode != "getelementptr") return;
    std::vector<std::string> operands;
    bool changed = false;
    for (llvm::Value operand : address.operands) {
      const llvm::Value* narrow = unsigned_index(operand, definitions);
      const uint64_t number = parse_number(operand.text).value_or(0);
      if (narrow != nullptr) operand = *narrow;
      if (number > INT32_MAX) operand.text = cat(static_cast<int32_t>(number));
      changed |= narrow != nullptr || number > INT32_MAX;
      operands.push_back(cat(operand.type, ' ', operand.text));
    }
    if (changed && std::ranges::all_of(definitions.origins(address.result), is_shared_memory)) {
      rewritten.emplace_back(
          &address, cat(address.result, " = getelementptr inbounds ", address.type, ", ", join(operands)));
    }
  });
  for (const auto& [address, text] : rewritten) *address = llvm::Instruction(text);
}

}  // namespace

std::string read_state(std::string_view value, std::string_view type, size_t offset) {
  return cat(field_address(cat(value, ".from"), offset), value, " = load ", type, ", ptr ", value, ".from\n");
}

std::string write_state(std::string_view value, size_t offset) {
  return cat(field_address(cat(value, ".to"), offset), "store i32 ", value, ", ptr ", value, ".to\n");
}

std::string read_shared_memory() {
  return read_state("%cp.shared", "ptr", offsetof(BlockState, static_shared)) +
         read_state("%cp.dynamic", "ptr", offsetof(BlockState, dynamic_shared));
}

void use_context(llvm::Function& function, const SharedAddresses& shared) {
  llvm::Renaming values;
  for (const Index& index : indices) {
    for (size_t axis = 0; axis < 3; ++axis) {
      values[cat(index_intrinsic, index.name, '.', "xyz"[axis])] = index.value(axis);
    }
  }
  for_each_instruction(function, [&](llvm::Instruction& instruction) {
    if (const auto found = values.find(instruction.callee); found != values.end()) {
      instruction = llvm::Instruction(cat(instruction.result, " = bitcast i32 ", found->second, " to i32"));
    }
  });
  compute_globals(function, shared);
  wrap_shared_addresses(function);
}

void fetch_context(llvm::Function& function) {
  std::string lines = cat("%cp.state = call ptr @", state_symbol, "()\n", read_shared_memory());
  for (const Index& index : indices) {
    for (size_t axis = 0; axis < 3; ++axis)
      lines += read_state(index.value(axis), "i32", index.offset + 4 * axis);
  }
  insert_lines(function.blocks[0], 0, lines);
}

}  // namespace cp::cpu
