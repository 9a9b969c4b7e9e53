#include "targets/clang/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "support/text.hpp"
#include "targets/clang/rewriter.hpp"

namespace cp::clang {
namespace {

// The width of an integer type, or of a vector's integer elements.
unsigned bits_of(std::string_view type) {
  return parse_number(llvm::lanes_of(type).second.substr(1)).value_or(0);
}

// A floating-point constant in IR. LLVM spells even a float as the bits of the double that has its value.
std::string real_constant(double value) {
  char text[19];
  std::snprintf(text, sizeof text, "0x%016llX", std::bit_cast<unsigned long long>(value));
  return text;
}

// A shift by the value's width or more moves every bit out. A GPU reads only the amount's low 32 bits.
void define_shift(const llvm::Instruction& shift, Rewriter& out) {
  const auto& [type, value] = shift.operands.at(0);
  std::string amount = shift.operands.at(1).text;
  const unsigned bits = bits_of(type);
  if (parse_number(amount).value_or(bits) < bits) return out.keep(shift);
  if (bits > 32) amount = out.add("and ", type, ' ', amount, ", ", out.splat(type, "4294967295"));
  const std::string last = out.splat(type, cat(bits - 1));
  const std::string inside = out.compare("icmp ule", type, amount, last);
  if (shift.opcode == "ashr")
    return out.finish("ashr ", type, ' ', value, ", ", out.select(inside, type, amount, last));
  const std::string shifted = out.add(shift.opcode, ' ', type, ' ', value, ", ", amount);
  out.finish(out.select_text(inside, type, shifted, "zeroinitializer"));
}

// A GPU converts to 32 or 64 bits and saturates; a narrower type gets the low bits of the 32. NaN gives 0
// from float to 32 bits, and otherwise the top bit alone.
void define_conversion(const llvm::Instruction& cast, bool is_signed, Rewriter& out) {
  auto [from, value] = cast.operands.at(0);
  if (is_one_of(llvm::lanes_of(from).second, {"half", "bfloat"})) {
    const std::string wider = out.like(from, "float");
    value = out.add("fpext ", from, ' ', value, " to ", wider);
    from = wider;
  }
  const bool from_float = llvm::lanes_of(from).second == "float";
  if (!from_float && llvm::lanes_of(from).second != "double") return out.keep(cast);
  const int bits = static_cast<int>(std::max(32U, std::bit_ceil(bits_of(cast.type))));
  const std::string to = out.like(from, cat('i', bits));
  const auto power_of_two = [&](int exponent) {
    const bool fits = exponent < (from_float ? 128 : 1024);
    return fits ? std::ldexp(1.0, exponent) : std::numeric_limits<double>::infinity();
  };
  const std::string least = out.splat(from, real_constant(is_signed ? -power_of_two(bits - 1) : 0));
  const std::string too_much = out.splat(from, real_constant(power_of_two(is_signed ? bits - 1 : bits)));
  const std::string top_bit =
      out.add("shl ", to, ' ', out.splat(to, "1"), ", ", out.splat(to, cat(bits - 1)));
  const std::string all_ones = out.splat(to, "-1");
  const std::string most = is_signed ? out.add("xor ", to, ' ', top_bit, ", ", all_ones) : all_ones;

  const std::string raised = out.select(out.compare("fcmp ogt", from, value, least), from, value, least);
  std::string result = out.add(is_signed ? "fptosi " : "fptoui ", from, ' ', raised, " to ", to);
  result = out.select(out.compare("fcmp oge", from, value, too_much), to, most, result);
  // So far NaN has given the type's least value: the top bit if it is signed, and 0 if not.
  const bool nan_is_zero = from_float && bits == 32;
  if (nan_is_zero == is_signed) {
    result = out.select(out.compare("fcmp uno", from, value, value), to,
                        nan_is_zero ? "zeroinitializer" : top_bit, result);
  }
  out.finish(to == cast.type ? "bitcast " : "trunc ", to, ' ', result, " to ", cast.type);
}

}  // namespace

void define_arithmetic(llvm::Module& module, SaturatingCalls calls) {
  for (llvm::Function& function : module.functions) {
    Rewriter::rewrite(function, "defined", [&](const llvm::Instruction& instruction, Rewriter& out) {
      const auto is_cast = [&](std::string_view opcode) {
        return instruction.opcode == opcode ||
               (calls == SaturatingCalls::are_casts && instruction.is_call(cat("@llvm.", opcode, ".sat.")));
      };
      if (is_one_of(instruction.opcode, {"shl", "lshr", "ashr"})) {
        define_shift(instruction, out);
      } else if (is_cast("fptosi") || is_cast("fptoui")) {
        define_conversion(instruction, is_cast("fptosi"), out);
      } else {
        out.keep(instruction);
      }
    });
  }
}

void widen_narrow_conversions(llvm::Module& module) {
  for (llvm::Function& function : module.functions) {
    Rewriter::rewrite(function, "widened", [](const llvm::Instruction& cast, Rewriter& out) {
      if (!is_one_of(cast.opcode, {"fptosi", "fptoui"}) || bits_of(cast.type) >= 32) return out.keep(cast);
      const auto& [from, value] = cast.operands.at(0);
      const std::string wide = out.like(from, "i32");
      const std::string converted = out.add(cast.opcode, ' ', from, ' ', value, " to ", wide);
      out.finish("trunc ", wide, ' ', converted, " to ", cast.type);
    });
  }
}

}  // namespace cp::clang
