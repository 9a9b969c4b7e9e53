#include "targets/cpu/division.hpp"

#include "support/text.hpp"
#include "targets/cpu/thread_loops.hpp"

namespace cp::cpu {
namespace {

// One of LLVM's four division instructions, on one type of scalar or vector.
struct Division {
  std::string opcode;
  std::string type;

  bool is_signed() const { return opcode[0] == 's'; }
  bool is_remainder() const { return opcode.ends_with("rem"); }
  uint64_t lanes() const { return llvm::lanes_of(type).first; }
  std::string element() const { return llvm::lanes_of(type).second; }
  Division with_lanes(uint64_t count) const { return {opcode, cat('<', count, " x ", element(), '>')}; }
  // The symbol of the function that replaces it.
  std::string symbol() const { return cat("cp.", opcode, '.', element(), '.', lanes()); }

  auto operator<=>(const Division&) const = default;
};

// The body that divides %a by %b with the processor's instruction. A divisor of 0 gives all ones.
std::string scalar_body(const Division& division) {
  const std::string& type = division.type;
  return cat("%zero = icmp eq ", type, " %b, 0\n%negates = icmp eq ", type, " %b, ",
             division.is_signed() ? -1 : 0,
             "\n%special = or i1 %zero, %negates\nbr i1 %special, label %edge, label %usual\n",
             "usual:\n%result = ", division.opcode, ' ', type, " %a, %b\nret ", type, " %result\n",
             "edge:\n%negated = sub ", type, " 0, %a\n%value = select i1 %zero, ", type, " -1, ", type,
             division.is_remainder() ? " 0" : " %negated", "\nret ", type, " %value\n");
}

// Lines that define %whole as the vector %a divided by %divisor. Doubles hold 32-bit numbers exactly, and
// rounding never lifts their quotient to the next whole number.
std::string vector_quotient(const Division& division) {
  const std::string& type = division.type;
  const char sign = division.opcode[0];
  if (parse_number(division.element().substr(1)) > 32)
    return cat("%whole = ", sign, "div ", type, " %a, %divisor\n");
  const std::string reals = cat('<', division.lanes(), " x double>");
  return cat("%above = ", sign, "itofp ", type, " %a to ", reals, "\n%below = ", sign, "itofp ", type,
             " %divisor to ", reals, "\n%ratio = fdiv ", reals, " %above, %below\n%whole = fpto", sign, "i ",
             reals, " %ratio to ", type, '\n');
}

// The same as scalar_body, for a vector.
std::string vector_body(const Division& division) {
  const std::string& type = division.type;
  const std::string flags = cat('<', division.lanes(), " x i1>");
  const auto all = [&](int number) { return cat("splat (", division.element(), ' ', number, ')'); };
  const auto choose = [&](std::string_view test, const std::string& yes, std::string_view no) {
    return cat("select ", flags, ' ', test, ", ", type, ' ', yes, ", ", type, ' ', no, '\n');
  };
  return cat("%zero = icmp eq ", type, " %b, ", all(0), "\n%negates = icmp eq ", type, " %b, ",
             all(division.is_signed() ? -1 : 0), "\n%special = or ", flags, " %zero, %negates\n",
             "%divisor = ", choose("%special", all(1), "%b"), vector_quotient(division), "%negated = sub ",
             type, ' ', all(0), ", %a\n%quotient = ", choose("%negates", "%negated", "%whole"),
             "%product = mul ", type, " %quotient, %b\n%remainder = sub ", type, " %a, %product\n%result = ",
             choose("%zero", all(-1), division.is_remainder() ? "%remainder" : "%quotient"), "ret ", type,
             " %result\n");
}

// Adds the function for a division. It is never inlined, so the vectoriser sees only a call that is safe to
// make for any thread, and that has a form for each length of vector.
void define(llvm::Module& module, const Division& division) {
  if (module.function('@' + division.symbol()) != nullptr) return;
  const bool is_scalar = division.lanes() == 0;
  std::string attributes;
  if (is_scalar) {
    std::vector<std::string> forms;
    for (const uint64_t lanes : {4, 8, 16}) {
      const Division vector = division.with_lanes(lanes);
      define(module, vector);
      forms.push_back(cat("_ZGV_LLVM_N", lanes, "vv_", division.symbol(), '(', vector.symbol(), ')'));
    }
    attributes = cat(R"( "vector-function-abi-variant"=")", join(forms, ","), '"');
  }
  const std::string& type = division.type;
  module.functions.push_back(llvm::parse_function(
      cat("define hidden ", type, " @", division.symbol(), '(', type, " %a, ", type,
          " %b) noinline speculatable willreturn memory(none) ", host_attributes, attributes, " {\n",
          is_scalar ? scalar_body(division) : vector_body(division), "}\n")));
}

bool is_replaced(const llvm::Instruction& instruction) {
  if (!is_one_of(instruction.opcode, {"udiv", "sdiv", "urem", "srem"})) return false;
  // A division by any other constant is left alone: the compiler turns it into a multiplication.
  std::string_view divisor = instruction.operands.back().text;
  if (divisor.starts_with("splat (")) divisor = split(llvm::inside(divisor), ' ').back();
  return divisor.find_first_not_of("-0123456789") != std::string::npos || divisor == "0" || divisor == "-1";
}

}  // namespace

void replace_divisions(llvm::Module& module) {
  std::set<Division> used;
  for (llvm::Function& function : module.functions) {
    for_each_instruction(function, [&](llvm::Instruction& instruction) {
      if (!is_replaced(instruction)) return;
      const auto& [type, dividend] = instruction.operands[0];
      const Division& division = *used.insert({instruction.opcode, type}).first;
      const std::string location = instruction.location;
      instruction =
          llvm::Instruction(cat(instruction.result, " = call ", type, " @", division.symbol(), '(', type, ' ',
                                dividend, ", ", type, ' ', instruction.operands.back().text, ')'));
      instruction.location = location;
    });
  }
  for (const Division& division : used) define(module, division);
}

}  // namespace cp::cpu
