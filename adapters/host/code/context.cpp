#include "context.hpp"

#include "support/error.hpp"

namespace cp::host {
namespace {

// An address in shared memory is no constant on the host, so expressions over it become instructions.
class Expander {
 public:
  explicit Expander(const SharedAddresses& shared) : shared_(shared) {}

  // `text` with values in place of those `operands` that mention shared variables.
  std::string expand(std::string text, const std::vector<ir::Value>& operands, int depth = 0) {
    for (const ir::Value& operand : operands) {
      const size_t at = text.find(operand.text);
      if (operand.text.starts_with('@') || at == std::string::npos || !mentions_shared(operand.text))
        continue;
      const auto instruction = ir::as_instruction(operand.text);
      if (depth > 64 || !instruction) {
        fail(CP_RESULT_ERROR_UNSUPPORTED, "the host cannot hold a shared address in the constant ",
             operand.text);
      }
      text.replace(at, operand.text.size(),
                   value_of(expand(*instruction, ir::Instruction(*instruction).operands, depth + 1)));
    }
    return ir::replace_names(text, "@", [&](std::string_view name) {
      const auto found = shared_.find(name);
      return found == shared_.end() ? std::string(name) : value_of(found->second);
    });
  }

  bool mentions_shared(std::string_view text) const {
    bool found = false;
    ir::for_each_name(text, "@", [&](std::string_view name) { found = found || shared_.contains(name); });
    return found;
  }

  const std::string& definitions() const { return definitions_; }

 private:
  std::string value_of(const std::string& instruction) {
    const auto [entry, fresh] = values_.try_emplace(instruction, cat("%cp.address.", values_.size()));
    if (fresh) definitions_ += cat(entry->second, " = ", instruction, '\n');
    return entry->second;
  }

  const SharedAddresses& shared_;
  std::map<std::string, std::string> values_;
  std::string definitions_;
};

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
  Expander expander(shared);
  for_each_instruction(function, [&](ir::Instruction& instruction) {
    if (const auto found = values.find(instruction.callee); found != values.end()) {
      instruction = ir::Instruction(cat(instruction.result, " = bitcast i32 ", found->second, " to i32"));
    } else if (expander.mentions_shared(instruction.text)) {
      instruction = ir::Instruction(expander.expand(instruction.str(), instruction.operands));
    }
  });
  insert_lines(function.blocks[0], 0, expander.definitions());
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
