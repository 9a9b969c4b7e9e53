// Typed values on the command line: `i32:7`, `null`, `f32[1M]:random`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cp::tools {

struct Value {
  std::string type;  // Of an element, such as "f32".
  bool buffer = false;
  std::string bytes;
};

// `seed` tells one random buffer from another. A mistake is a UsageError.
Value parse_value(std::string_view text, uint64_t seed);

// A whole number, perhaps with K, M or G for a power of 1024.
uint64_t parse_count(std::string_view text, uint64_t limit);

// The elements, parted by spaces. Each reads back to the same value.
std::string format_elements(std::string_view type, std::string_view bytes);

}  // namespace cp::tools
