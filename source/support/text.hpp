// String helpers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace cp {

using Strings = std::vector<std::string>;
Strings operator+(Strings first, const Strings& second);

std::string hex(uint64_t value);

template <class Part>
void append(std::string& text, const Part& part) {
  if constexpr (std::is_same_v<Part, char> || std::is_convertible_v<Part, std::string_view>) {
    text += part;
  } else if constexpr (std::is_pointer_v<Part>) {
    text += hex(reinterpret_cast<uintptr_t>(part));
  } else if constexpr (std::is_enum_v<Part>) {
    text += std::to_string(static_cast<int64_t>(part));
  } else {
    text += std::to_string(part);
  }
}

// Concatenates strings, characters, numbers and pointers.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <class Range>
std::string join(const Range& parts, std::string_view separator = ", ") {
  std::string text;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) text += separator;
    append(text, part);
    first = false;
  }
  return text;
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
std::string lower_case(std::string_view text);

// Every piece between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

// For C functions that take an array of strings.
std::vector<const char*> c_strings(const std::vector<std::string>& strings);

// The decimal number that is all of `text`.
std::optional<uint64_t> parse_number(std::string_view text);

// "; did you mean 'x'?" if one of `known` is close to `word`, otherwise nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

}  // namespace cp
