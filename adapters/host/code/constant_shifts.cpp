#include "constant_shifts.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace cp::host {

bool has_poison(const ir::Module& module) {
  const auto uses_poison = [](const ir::Instruction& instruction) {
    return std::ranges::any_of(instruction.operands, [](const ir::Value& operand) {
      return operand.text == "poison" && !operand.type.starts_with('<') && !operand.type.starts_with('{');
    });
  };
  return std::ranges::any_of(module.functions,
                             [&](const auto& function) { return any_instruction(function, uses_poison); });
}

std::string with_unfolded_shifts(std::string_view source, std::string_view warnings) {
  const auto lines = split(source, '\n');
  // The offsets of the shifts' operators, the last first. A template's may be reported several times.
  std::set<size_t, std::greater<>> operators;
  for (const std::string_view warning : split(warnings, '\n')) {
    const size_t end = warning.find(": warning: shift count");
    const auto place = split(warning.substr(0, end), ':');  // File, line and column.
    if (end == std::string_view::npos || place.size() < 3) continue;
    const uint64_t line = parse_number(place[place.size() - 2]).value_or(0) - 1;
    const uint64_t column = parse_number(place.back()).value_or(0) - 1;
    if (line < lines.size() && column < lines[line].size())
      operators.insert(lines[line].data() - source.data() + column);
  }
  std::string changed(source);
  for (const size_t at : operators) {
    // An addition binds tighter than a shift, so it joins the amount without brackets.
    if (is_one_of(source.substr(at, 2), {"<<", ">>"}) && source.substr(at + 2, 1) != "=")
      changed.insert(at + 2, " __cp_zero() + ");
  }
  return changed;
}

}  // namespace cp::host
