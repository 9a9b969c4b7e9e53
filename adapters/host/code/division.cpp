#include "division.hpp"

#include "support/text.hpp"
#include "thread_loops.hpp"

namespace cp::host {
namespace {

constexpr unsigned vector_lengths[] = {2, 4, 8, 16};

struct Division {
  bool is_signed;
  std::string type;

  std::string_view opcode() const { return is_signed ? "sdiv" : "udiv"; }
  std::string helper() const { return cat("@cp.", opcode(), '.', type); }
  auto operator<=>(const Division&) const = default;
};

std::string with_lanes_of(std::string_view type, std::string_view element) {
  const uint64_t lanes = ir::lanes_of(type).first;
  return lanes == 0 ? std::string(element) : cat('<', lanes, " x ", element, '>');
}

// Writes lines of IR whose values are named after one stem.
class Lines {
 public:
  explicit Lines(std::string_view result) : stem_(ir::symbol_of(result)) {}

  template <class... Parts>
  std::string add(const Parts&... parts) {
    std::string name = ir::name_of('%', cat(stem_, ".cp.", count_++));
    text += cat(name, " = ", parts..., '\n');
    return name;
  }

  std::string text;

 private:
  std::string stem_;
  size_t count_ = 0;
};

// Returns a / b for any a and b, with all bits set if b is 0. The type may be a vector.
std::string guarded_quotient(Lines& lines, const Division& division, const std::string& a,
                             const std::string& b) {
  const std::string& type = division.type;
  const std::string flag = with_lanes_of(type, "i1");
  const auto number = [&](int value) {
    return type.starts_with('<') ? cat("splat (", ir::lanes_of(type).second, ' ', value, ')') : cat(value);
  };
  const auto choose = [&](const std::string& test, const std::string& yes, const std::string& no) {
    return lines.add("select ", flag, ' ', test, ", ", type, ' ', yes, ", ", type, ' ', no);
  };
  const std::string is_zero = lines.add("icmp eq ", type, ' ', b, ", ", number(0));
  const std::string negates =
      division.is_signed ? lines.add("icmp eq ", type, ' ', b, ", ", number(-1)) : is_zero;
  const std::string divisor = choose(lines.add("or ", flag, ' ', is_zero, ", ", negates), number(1), b);
  std::string quotient;
  if (const auto bits = parse_number(ir::lanes_of(type).second.substr(1)); bits <= 32) {
    // A double holds these exactly, and its rounding never lifts their quotient to the next whole number.
    const std::string real = with_lanes_of(type, "double");
    const char sign = division.is_signed ? 's' : 'u';
    const std::string above = lines.add(sign, "itofp ", type, ' ', a, " to ", real);
    const std::string below = lines.add(sign, "itofp ", type, ' ', divisor, " to ", real);
    const std::string ratio = lines.add("fdiv ", real, ' ', above, ", ", below);
    quotient = lines.add("fpto", sign, "i ", real, ' ', ratio, " to ", type);
  } else {
    quotient = lines.add(division.opcode(), ' ', type, ' ', a, ", ", divisor);
  }
  if (division.is_signed)
    quotient = choose(negates, lines.add("sub ", type, ' ', number(0), ", ", a), quotient);
  return choose(is_zero, number(-1), quotient);
}

// Wider numbers need the processor's division. It stays out of the vectoriser's sight in a function, which
// is declared safe to call for any thread, and has a form for each length of vector.
bool needs_helper(const std::string& type) { return parse_number(type.substr(1)) > 32; }

void add_helpers(ir::Module& module, const Division& division) {
  const auto add = [&](const std::string& name, const std::string& type, const std::string& attributes) {
    Lines lines("%quotient");
    const std::string quotient = guarded_quotient(lines, {division.is_signed, type}, "%a", "%b");
    module.functions.push_back(
        ir::parse_function(cat("define hidden ", type, ' ', name, '(', type, " %a, ", type,
                               " %b) noinline speculatable willreturn ", "memory(none) ", host_attributes,
                               attributes, " {\n", lines.text, "ret ", type, ' ', quotient, "\n}\n")));
  };
  std::vector<std::string> forms;
  for (const unsigned lanes : vector_lengths) {
    if (division.type != "i64") break;
    const std::string name = cat(division.helper(), ".x", lanes);
    add(name, cat('<', lanes, " x i64>"), "");
    forms.push_back(cat("_ZGV_LLVM_N", lanes, "vv_", division.helper().substr(1), '(', name.substr(1), ')'));
  }
  add(division.helper(), division.type,
      forms.empty() ? "" : cat(R"( "vector-function-abi-variant"=")", join(forms, ","), '"'));
}

bool is_replaced(const ir::Instruction& instruction) {
  if (!is_one_of(instruction.opcode, {"udiv", "sdiv", "urem", "srem"})) return false;
  // By any other constant, the compiler multiplies instead.
  const std::string& divisor = instruction.operands.back().text;
  return divisor.find_first_not_of("-0123456789") != std::string::npos || divisor == "0" || divisor == "-1";
}

std::string replacement(const ir::Instruction& instruction, std::set<Division>& helpers) {
  const Division division{instruction.opcode[0] == 's', instruction.operands[0].type};
  const std::string& type = division.type;
  const std::string& a = instruction.operands[0].text;
  const std::string& b = instruction.operands.back().text;
  Lines lines(instruction.result);
  if (needs_helper(type)) helpers.insert(division);
  std::string result = needs_helper(type) ? lines.add("call ", type, ' ', division.helper(), '(', type, ' ',
                                                      a, ", ", type, ' ', b, ')')
                                          : guarded_quotient(lines, division, a, b);
  if (instruction.opcode.ends_with("rem")) {
    const std::string rest =
        lines.add("sub ", type, ' ', a, ", ", lines.add("mul ", type, ' ', result, ", ", b));
    const std::string is_zero = lines.add("icmp eq ", type, ' ', b, ", zeroinitializer");
    result = lines.add("select ", with_lanes_of(type, "i1"), ' ', is_zero, ", ", type, ' ', result, ", ",
                       type, ' ', rest);
  }
  return cat(lines.text, instruction.result, " = bitcast ", type, ' ', result, " to ", type);
}

}  // namespace

void replace_divisions(ir::Module& module) {
  std::set<Division> helpers;
  for (ir::Function& function : module.functions) {
    for (ir::Block& block : function.blocks) {
      for (size_t at = block.instructions.size(); at-- > 0;) {
        if (!is_replaced(block.instructions[at])) continue;
        const std::string lines = replacement(block.instructions[at], helpers);
        block.instructions.erase(block.instructions.begin() + static_cast<ptrdiff_t>(at));
        insert_lines(block, at, lines);
      }
    }
  }
  for (const Division& division : helpers) add_helpers(module, division);
}

}  // namespace cp::host
