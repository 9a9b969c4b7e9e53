#include "policy/llvm/access.hpp"

#include "policy/marker.hpp"
#include "support/text.hpp"

namespace cp::policy::llvm {
namespace {

std::optional<Access> amd_access_of(const Instruction& call) {
  const auto named = [&](std::string_view part) { return call.callee.find(part) != std::string::npos; };
  const bool to_shared = named(".load.lds") || named(".load.to.lds");
  if (!to_shared && (!named("buffer.") || named(".rsrc"))) return {};
  // The highest bit of the last argument makes it volatile.
  Access access{.instruction = &call,
                .shape = Access::Shape::buffer,
                .ordered = call.operands.back().text.starts_with('-') || named(".atomic.")};
  if (named(".load")) {
    access.source = call.operands[0];
    access.data = {call.type, call.result};
    return access;
  }
  if (named(".atomic.")) access.shape = Access::Shape::atomic;
  access.destination = call.operands[named(".cmpswap") ? 2 : 1];
  access.data = call.operands[0];
  return access;
}

std::optional<Marker> marker_in(const Instruction& call) {
  if (!call.is_call("@_Z")) return {};
  const auto marker = marker_of(std::string_view(call.callee).substr(1));
  return marker && call.operands.size() == (marker->kind == CP_ACCESS_KIND_LOAD ? 1U : 2U) ? marker
                                                                                           : std::nullopt;
}

}  // namespace

Instruction without_marker(const Instruction& instruction) {
  const auto marker = marker_in(instruction);
  if (!marker) return instruction;
  const std::vector<Value>& operands = instruction.operands;
  const std::string start =
      marker->kind == CP_ACCESS_KIND_LOAD
          ? cat(instruction.result, instruction.result.empty() ? "" : " = ", "load ", instruction.type)
          : cat("store ", operands[1].type, ' ', operands[1].text);
  return Instruction(cat(start, ", ", operands[0].type, ' ', operands[0].text, ", align ", marker->bytes),
                     instruction.line);
}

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
  if (const auto marker = marker_in(instruction)) {
    Access access = *access_of(without_marker(instruction));
    access.instruction = &instruction;
    access.requested = marker->flags;
    return access;
  }
  if (operands.size() < 3) return {};
  if (instruction.is_call("@llvm.amdgcn.")) return amd_access_of(instruction);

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
