// Walks over a module of LLVM IR: its instructions, and what its functions and globals refer to.
#include <algorithm>

#include "ir/llvm/ir.hpp"
#include "support/text.hpp"

namespace cp::llvm {

void for_each_instruction(Function& function, const std::function<void(Instruction&)>& visit) {
  for (Block& block : function.blocks) std::ranges::for_each(block.instructions, visit);
}

References::References(const Module& module) {
  for (const Function& function : module.functions) functions_[function.name] = &function;
  for (const Global& global : module.globals) globals_[global.name] = &global;
}

const Function* References::function(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : found->second;
}

std::set<std::string> References::from(std::vector<std::string> roots) const {
  std::set<std::string> found(roots.begin(), roots.end());
  const auto follow = [&](std::string_view text) {
    for_each_name(text, "@", [&](std::string_view name) {
      if (found.emplace(name).second) roots.emplace_back(name);
    });
  };
  while (!roots.empty()) {
    const std::string name = std::move(roots.back());
    roots.pop_back();
    if (globals_.contains(name)) follow(globals_.at(name)->value + globals_.at(name)->suffix);
    if (!functions_.contains(name)) continue;
    for (const Block& block : functions_.at(name)->blocks) {
      for (const Instruction& instruction : block.instructions) follow(instruction.text);
    }
  }
  return found;
}

std::set<std::string> reachable(const Module& module, std::vector<std::string> roots) {
  return References(module).from(std::move(roots));
}

void insert_lines(Block& block, size_t at, std::string_view lines) {
  std::vector<Instruction> added;
  for (const std::string_view line : split(lines, '\n')) {
    if (!line.empty()) added.emplace_back(line);
  }
  block.instructions.insert(block.instructions.begin() + static_cast<ptrdiff_t>(at), added.begin(),
                            added.end());
}

bool any_instruction(const Function& function, const std::function<bool(const Instruction&)>& test) {
  return std::ranges::any_of(
      function.blocks, [&](const auto& block) { return std::ranges::any_of(block.instructions, test); });
}

std::string_view value_type(const Function::Parameter& parameter) {
  const std::string_view copied = find_word(parameter.attributes, "byval");
  return inside(copied.empty() ? find_word(parameter.attributes, "byref") : copied);
}

std::optional<std::string> as_instruction(std::string_view constant) {
  const size_t open = constant.find(" (");
  if (open == std::string_view::npos || constant[0] < 'a' || constant[0] > 'z' || !constant.ends_with(')'))
    return {};
  return cat(constant.substr(0, open + 1), inside(constant.substr(open)));
}

}  // namespace cp::llvm
