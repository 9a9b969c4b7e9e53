#include "targets/cpu/lockstep/values.hpp"

#include "targets/cpu/math_calls.hpp"

namespace cp::cpu::lockstep {
namespace {

// What metadata says about aliasing holds for one thread only.
std::string without_metadata(const llvm::Instruction& instruction) {
  return instruction.text.substr(0, instruction.text.find(", !"));
}

// The word before a comparison's type, such as "ult".
std::string predicate_of(const llvm::Instruction& comparison) {
  const std::string words =
      comparison.text.substr(0, comparison.text.find(cat(' ', comparison.operands[0].type, ' ')));
  return words.substr(words.rfind(' ') + 1);
}

// An array cannot hold single bits.
std::string stored_type(const std::string& type) { return type == "i1" ? "i8" : type; }

}  // namespace

std::string Values::vector(const llvm::Value& value) {
  if (shapes.is_left_behind(value.text, block)) return out.read(after_loop_.at(value.text));
  return is_uniform(value.text) ? out.splat(value) : value.text;
}

void Values::define(const llvm::Value& value, const std::string& held) {
  if (!is_element(value.type)) return;
  const std::string type = is_uniform(value.text) ? value.type : out.vector_of(value.type);
  out.put(value.text, " = bitcast ", type, ' ', held, " to ", type);
  keep_for_after_loop(value);
}

void Values::keep_for_after_loop(const llvm::Value& value) {
  if (!shapes.outlives_loop(value.text)) return;
  after_loop_[value.text] = out.variable(out.vector_of(value.type));
  out.write(after_loop_[value.text], vector(value), mask);
}

void Values::run_once(const llvm::Instruction& instruction) {
  if (instruction.result.empty()) return out.put(without_metadata(instruction));
  out.put(instruction.result, " = ", without_metadata(instruction));
  keep_for_after_loop({out.module.result_type(instruction), instruction.result});
}

// It leaves out flags such as nsw, which need not hold in the lanes that are not active.
std::string Values::run_as_vector(const llvm::Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  const std::string type = out.module.result_type(instruction);
  const bool divides = is_one_of(opcode, {"udiv", "sdiv", "urem", "srem"});
  std::vector<llvm::Value> operands;
  Strings typed;
  for (const llvm::Value& operand : instruction.operands) {
    // Two kinds of operand stay scalars: an address's uniform parts, and an intrinsic's flag, as in llvm.abs.
    const bool is_flag = opcode == "call" && operand.type != instruction.operands[0].type;
    const bool stays = is_flag || (opcode == "getelementptr" && is_uniform(operand.text));
    operands.push_back(stays ? operand : llvm::Value{out.vector_of(operand.type), vector(operand)});
    if ((divides || instruction.is_call(math_prefix)) && operand.text.starts_with('%'))
      operands.back().text = out.frozen(operand.type, operands.back().text);
    typed.push_back(cat(operands.back().type, ' ', operands.back().text));
  }
  if (instruction.is_call(math_prefix))
    return out.add("call ", out.vector_of(type), ' ', instruction.callee, '_', out.lanes, '(', join(typed),
                   ')');
  if (opcode == "call") {
    const std::string& callee = instruction.callee;
    return out.call(out.vector_of(type),
                    callee.substr(0, callee.rfind('.') + 1) + out.mangled(instruction.operands[0].type),
                    operands);
  }
  if (opcode == "getelementptr") return out.add("getelementptr ", instruction.type, ", ", join(typed));
  if (!instruction.type.empty()) return out.add(opcode, ' ', typed[0], " to ", out.vector_of(type));
  if (operands.size() != 2) return out.add(opcode, ' ', join(typed));
  return out.add(opcode, ' ', opcode.ends_with("cmp") ? predicate_of(instruction) + ' ' : "", typed[0], ", ",
                 operands[1].text);
}

std::string Values::as_array(const llvm::Value& value) {
  if (!is_element(value.type)) return arrays_.at(value.text);
  const llvm::Value array = out.variable(out.vector_of(stored_type(value.type)));
  out.write(array, value.type == "i1" ? out.add("zext ", out.vector_of("i1"), " ", vector(value), " to ",
                                                out.vector_of("i8"))
                                      : vector(value));
  return array.text;
}

std::string Values::run_in_each_lane(const llvm::Instruction& instruction) {
  std::vector<llvm::Value> operands = instruction.operands;
  if (instruction.is_call("%")) operands.push_back({"ptr", instruction.callee});
  std::erase_if(operands, [&](const llvm::Value& each) { return is_uniform(each.text); });
  Strings arrays;
  for (const llvm::Value& operand : operands) arrays.push_back(as_array(operand));
  const std::string type = instruction.result.empty() ? "" : out.module.result_type(instruction);
  llvm::Value results;
  if (!type.empty())
    results = out.variable(is_element(type) ? out.vector_of(stored_type(type))
                                            : cat('[', out.lanes, " x ", type, ']'));

  out.until_none_left(mask, [&](const std::string& left) {
    const std::string lane = out.first_lane(left);
    const auto element = [&](const std::string& of, const std::string& array) {
      return llvm::Value{stored_type(of),
                         out.add("getelementptr ", stored_type(of), ", ptr ", array, ", i32 ", lane)};
    };
    llvm::Renaming own;
    for (size_t i = 0; i < operands.size(); ++i) {
      const std::string value = out.read(element(operands[i].type, arrays[i]));
      own[operands[i].text] = operands[i].type == "i1" ? out.add("trunc i8 ", value, " to i1") : value;
    }
    const std::string text = llvm::renamed(without_metadata(instruction), own);
    if (type.empty()) {
      out.put(text);
    } else {
      const std::string result = type == "i1" ? out.add("zext i1 ", out.add(text), " to i8") : out.add(text);
      out.write(element(type, results.text), result);
    }
    return out.add("and i32 ", left, ", ", out.add("add i32 ", left, ", -1"));
  });

  if (type.empty()) return {};
  if (!is_element(type)) return arrays_[instruction.result] = results.text;
  return type == "i1"
             ? out.add("trunc ", out.vector_of("i8"), " ", out.read(results), " to ", out.vector_of("i1"))
             : out.read(results);
}

}  // namespace cp::cpu::lockstep
