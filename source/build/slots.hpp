// A slot is the constant variable from which code reads an external variable's address. Its name holds the
// variable's size, so that a binary alone says what it needs.
#pragma once

#include <optional>

#include "build/job.hpp"
#include "support/text.hpp"

namespace cp::build {

inline constexpr std::string_view slot_prefix = "__cp_slot_";

inline std::string slot_symbol(const std::string& variable, uint64_t size) {
  return cat(slot_prefix, size, '_', variable);
}

inline std::optional<VariableInfo> variable_of_slot(std::string_view symbol) {
  if (!symbol.starts_with(slot_prefix)) return std::nullopt;
  symbol.remove_prefix(slot_prefix.size());
  const size_t digits = symbol.find('_');
  const auto size = parse_number(symbol.substr(0, digits));
  if (!size || digits == symbol.npos) return std::nullopt;
  return VariableInfo{std::string(symbol.substr(digits + 1)), *size, false, true, false};
}

}  // namespace cp::build
