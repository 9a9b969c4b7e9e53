#include "context.hpp"

namespace cp::host {
namespace {

std::string field_address(std::string_view name, size_t offset) {
  return cat(name, " = getelementptr i8, ptr %cp.state, i64 ", offset, '\n');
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

void use_context(ir::Function& function, const SharedAddresses& shared) {
  ir::Renaming values;
  for (const Index& index : indices) {
    for (size_t axis = 0; axis < 3; ++axis) {
      values[cat(index_intrinsic, index.name, '.', "xyz"[axis])] = index.value(axis);
    }
  }
  for_each_instruction(function, [&](ir::Instruction& instruction) {
    if (const auto found = values.find(instruction.callee); found != values.end()) {
      instruction = ir::Instruction(cat(instruction.result, " = bitcast i32 ", found->second, " to i32"));
    }
  });
  compute_globals(function, shared);
}

void fetch_context(ir::Function& function) {
  std::string lines = cat("%cp.state = call ptr @", state_symbol, "()\n", read_shared_memory());
  for (const Index& index : indices) {
    for (size_t axis = 0; axis < 3; ++axis)
      lines += read_state(index.value(axis), "i32", index.offset + 4 * axis);
  }
  insert_lines(function.blocks[0], 0, lines);
}

}  // namespace cp::host
