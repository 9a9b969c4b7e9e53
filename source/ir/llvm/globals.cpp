#include "ir/llvm/globals.hpp"

#include "support/error.hpp"

namespace cp::llvm {
namespace {

constexpr std::string_view stem = "%cp.address.";

class Expander {
 public:
  // Numbers new values after any that an earlier expansion left in the function.
  Expander(const Addresses& addresses, Function& function) : addresses_(addresses) {
    for_each_instruction(function, [&](const Instruction& each) {
      if (!each.result.starts_with(stem)) return;
      first_ = std::max(first_, parse_number(each.result.substr(stem.size())).value_or(0) + 1);
    });
  }

  // Returns `text` with a computed value in place of each global, and of each operand that mentions one.
  std::string expand(std::string text, const std::vector<Value>& operands, int depth = 0) {
    for (const Value& operand : operands) {
      const size_t at = text.find(operand.text);
      if (operand.text.starts_with('@') || at == std::string::npos || !mentions_any(operand.text)) continue;
      const auto instruction = as_instruction(operand.text);
      if (depth > 64 || !instruction) {
        fail(CP_RESULT_ERROR_UNSUPPORTED,
             "an address that is known only at run time cannot stand in the constant ", operand.text);
      }
      text.replace(at, operand.text.size(),
                   value_of(expand(*instruction, Instruction(*instruction).operands, depth + 1)));
    }
    return replace_names(text, "@", [&](std::string_view name) {
      const auto found = addresses_.find(name);
      return found == addresses_.end() ? std::string(name) : value_of(found->second);
    });
  }

  bool mentions_any(std::string_view text) const {
    bool found = false;
    for_each_name(text, "@", [&](std::string_view name) { found = found || addresses_.contains(name); });
    return found;
  }

  const std::string& definitions() const { return definitions_; }

 private:
  std::string value_of(const std::string& instruction) {
    const auto [entry, fresh] = values_.try_emplace(instruction, cat(stem, first_ + values_.size()));
    if (fresh) definitions_ += cat(entry->second, " = ", instruction, '\n');
    return entry->second;
  }

  const Addresses& addresses_;
  std::map<std::string, std::string> values_;
  std::string definitions_;
  uint64_t first_ = 0;
};

}  // namespace

void compute_globals(Function& function, const Addresses& addresses) {
  if (function.blocks.empty()) return;
  Expander expander(addresses, function);
  for_each_instruction(function, [&](Instruction& instruction) {
    if (expander.mentions_any(instruction.text))
      instruction = Instruction(expander.expand(instruction.str(), instruction.operands));
  });
  insert_lines(function.blocks[0], 0, expander.definitions());
}

}  // namespace cp::llvm
