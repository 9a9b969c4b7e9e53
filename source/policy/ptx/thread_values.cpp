#include "policy/ptx/thread_values.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace cp::policy::ptx {
namespace {

constexpr int deepest = 64;
constexpr size_t most_registers = 4096;
constexpr uint32_t warp_size = 32;

uint32_t shifted_right(uint32_t value, uint32_t bits, bool is_signed) {
  const int64_t wide = is_signed ? int64_t{static_cast<int32_t>(value)} : int64_t{value};
  return static_cast<uint32_t>(wide >> std::min(bits, 32U));
}

// `form` is the instruction's first qualifier.
std::optional<uint32_t> compute(std::string_view name, std::string_view form, bool is_signed, uint32_t a,
                                uint32_t b, uint32_t c) {
  if (name == "mov") return a;
  if (name == "add") return a + b;
  if (name == "sub") return a - b;
  if (name == "neg") return 0 - a;
  if (name == "and") return a & b;
  if (name == "or") return a | b;
  if (name == "xor") return a ^ b;
  if (name == "shl") return b < 32 ? a << b : 0;
  if (name == "shr") return shifted_right(a, b, is_signed);
  if (name == "selp") return c ? a : b;
  if ((name == "mul" || name == "mad") && form == ".lo") return a * b + c;
  if (name == "setp" && (form == ".eq" || form == ".ne")) return (a == b) == (form == ".eq");
  if (name == "bfe" && c > 0 && c <= 32 && b <= 32 - c)
    return shifted_right(a << (32 - b - c), 32 - c, is_signed);
  return std::nullopt;
}

}  // namespace

ThreadValues::Numbers ThreadValues::of(const Atom& atom, int depth) {
  if (atom.part || atom.number == INT64_MAX) return {};
  Numbers numbers;
  if (atom.kind == Atom::Kind::constant) numbers.resize(threads_);
  if (atom.kind == Atom::Kind::reg) numbers = of_register(atom, depth);
  if (atom.kind == Atom::Kind::outer) numbers = of_name(code_.names[atom.index]);
  for (uint32_t& number : numbers) number += static_cast<uint32_t>(atom.number);
  return numbers;
}

ThreadValues::Numbers ThreadValues::of_name(std::string_view name) {
  if (variable_.empty() && program_.find(unit_, name).kind == Symbol::Kind::shared) variable_ = name;
  return Numbers(name == variable_ ? threads_ : 0);
}

ThreadValues::Numbers ThreadValues::of_register(const Atom& atom, int depth) {
  const auto writers = definitions_.writers(atom);
  if (const auto known = registers_.find(atom.index); known != registers_.end()) return known->second;
  if (writers.size() != 1 || writers[0].partial || writers[0].lane != 0 || depth == deepest ||
      registers_.size() == most_registers)
    return {};
  Numbers& numbers = registers_[atom.index];  // Empty meanwhile, which ends any cycle.
  numbers = result_of(code_.instructions[writers[0].instruction], depth + 1);
  return numbers;
}

ThreadValues::Numbers ThreadValues::result_of(const Instruction& instruction, int depth) {
  const std::span<const std::string_view> qualifiers = code_.qualifiers(instruction);
  if (qualifiers.empty() || !is_one_of(qualifiers.back(), {".b32", ".u32", ".s32"})) return {};
  const bool shuffles = instruction.name == "shfl" && code_.has(instruction, ".idx");
  // Any other qualifier, such as .sat or .and, changes the meaning.
  const bool has_form = is_one_of(instruction.name, {"mul", "mad", "setp"});
  if (!shuffles && qualifiers.size() != (has_form ? 2U : 1U)) return {};

  Numbers result(threads_);
  const std::string_view text = instruction.range.in(program_.units[unit_].text);
  if (instruction.name == "mov" && text.find("%tid.x") != text.npos) {
    std::iota(result.begin(), result.end(), 0);
    return result;
  }
  std::array<Numbers, 3> in{result, result, result};
  for (size_t index = 0; index < in.size(); ++index) {
    const std::span<const Atom> operand = code_.operand(instruction, index + 1);
    if (operand.size() > 1) return {};
    if (!operand.empty()) in[index] = of(operand[0], depth);
    if (in[index].empty()) return {};
  }
  for (uint32_t thread = 0; thread < threads_; ++thread) {
    const uint32_t source = thread / warp_size * warp_size + in[1][thread] % warp_size;
    const auto number = shuffles && in[2][thread] == warp_size - 1 && source < threads_
                            ? in[0][source]
                            : compute(instruction.name, qualifiers[0], qualifiers.back() == ".s32",
                                      in[0][thread], in[1][thread], in[2][thread]);
    if (!number) return {};
    result[thread] = *number;
  }
  return result;
}

}  // namespace cp::policy::ptx
