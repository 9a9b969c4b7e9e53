// Typed values on the command line: `i32:7`, `null`, `f32[1M]:random`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cp::tools {

struct Value {
  std::string type;  // Of an element, such as "f32".
  bool buffer = false;
  std::string bytes;
  std::optional<std::vector<uint64_t>> shape;  // If it came from a .npy file.
};

// `seed` tells one random buffer from another. A mistake is a UsageError.
Value parse_value(std::string_view text, uint64_t seed);

// The path in a value such as `f32[]:file:x.npy`. Empty if it names no file.
std::string file_of(std::string_view text);

// How many elements of a type fill so many bytes. It is a UsageError if no whole number does.
uint64_t element_count(std::string_view type, size_t bytes);

// A whole number, perhaps with K, M or G for a power of 1024.
uint64_t parse_count(std::string_view text, uint64_t limit);

// The elements, parted by spaces. Each reads back to the same value.
std::string format_elements(std::string_view type, std::string_view bytes);

}  // namespace cp::tools
