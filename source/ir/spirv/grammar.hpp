// What Khronos's grammar says about each opcode.
#pragma once

#include <cstdint>
#include <string_view>

namespace cp::spirv {

struct Grammar {
  uint32_t opcode;
  std::string_view name;
  bool has_type;
  bool has_result;
  uint32_t required;          // The least number of operands, besides the type and the result.
  std::string_view operands;  // A letter for each: i(d), s(tring) or n(umber). The last one repeats.
};

// Null for an opcode that is newer than the headers.
const Grammar* core_grammar(uint32_t opcode);
const Grammar* opencl_grammar(uint32_t number);  // The extended set OpenCL.std.

}  // namespace cp::spirv
