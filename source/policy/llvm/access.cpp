#include "policy/llvm/access.hpp"

namespace cp::policy::llvm {

std::optional<Access> access_of(const Instruction& instruction) {
  using Shape = Access::Shape;
  const auto& operands = instruction.operands;
  const std::string& opcode = instruction.opcode;
  const Value result{instruction.type, instruction.result};
  if (opcode == "load" || opcode == "store") {
    const bool ordered = has_word(instruction.text, "atomic") || has_word(instruction.text, "volatile");
    if (opcode == "load") return Access{&instruction, Shape::plain, operands[0], {}, result, {}, {}, ordered};
    return Access{&instruction, Shape::plain, {}, operands[1], operands[0], {}, {}, ordered};
  }
  if (opcode == "atomicrmw" || opcode == "cmpxchg") {
    return Access{&instruction, Shape::atomic, {}, operands[0], operands.back(), {}, {}, true};
  }
  if (operands.size() < 3) return {};

  // Masks are found from the end, since LLVM 22 dropped the alignment argument before them.
  const bool gathers = instruction.is_call("@llvm.masked.gather.");
  if (gathers || instruction.is_call("@llvm.masked.load.")) {
    return Access{&instruction, gathers ? Shape::scattered : Shape::masked,
                  operands[0],  {},
                  result,       operands[operands.size() - 2]};
  }
  const bool scatters = instruction.is_call("@llvm.masked.scatter.");
  if (scatters || instruction.is_call("@llvm.masked.store.")) {
    return Access{&instruction,   scatters ? Shape::scattered : Shape::masked, {}, operands[1], operands[0],
                  operands.back()};
  }
  const bool is_volatile = operands.back().text != "false";
  if (instruction.is_call("@llvm.memset.")) {
    return Access{&instruction, Shape::fill, {}, operands[0], operands[1], {}, operands[2], is_volatile};
  }
  const bool moves = instruction.is_call("@llvm.memmove.");
  if (moves || instruction.is_call("@llvm.memcpy.")) {
    return Access{
        &instruction, moves ? Shape::move : Shape::copy, operands[1], operands[0], {}, {}, operands[2],
        is_volatile};
  }
  return {};
}

}  // namespace cp::policy::llvm
