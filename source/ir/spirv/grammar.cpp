#include "ir/spirv/grammar.hpp"

#include <algorithm>
#include <span>

namespace cp::spirv {
namespace {

#include "spirv_grammar.inc"

const Grammar* find(std::span<const Grammar> rows, uint32_t opcode) {
  const auto row = std::ranges::lower_bound(rows, opcode, {}, &Grammar::opcode);
  return row != rows.end() && row->opcode == opcode ? &*row : nullptr;
}

}  // namespace

const Grammar* core_grammar(uint32_t opcode) { return find(core_rows, opcode); }
const Grammar* opencl_grammar(uint32_t number) { return find(opencl_rows, number); }

}  // namespace cp::spirv
