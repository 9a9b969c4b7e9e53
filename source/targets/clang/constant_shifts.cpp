#include "targets/clang/constant_shifts.hpp"

#include <set>

#include "support/text.hpp"

namespace cp::clang {

constexpr std::string_view warning_start = ": warning: shift count";

std::vector<std::string> shift_warning_options() {
  return {"-Wshift-count-overflow", "-Wshift-count-negative", "-Wno-error=shift-count-overflow",
          "-Wno-error=shift-count-negative"};
}

bool warns_of_shifts(std::string_view messages) {
  return messages.find(warning_start) != std::string_view::npos;
}

std::string with_defined_shifts(std::string_view source, std::string_view messages) {
  const auto lines = split(source, '\n');
  // The offsets of the shifts' operators, the last first. A template's may be reported several times.
  std::set<size_t, std::greater<>> operators;
  for (const std::string_view warning : split(messages, '\n')) {
    const size_t end = warning.find(warning_start);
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
      changed.insert(at + 2, " __cp_amount() + ");
  }
  return changed;
}

}  // namespace cp::clang
