// What inline_ptx.cpp and ptx_instructions.cpp share: one statement of PTX, and the IR written for it.
#pragma once

#include <map>
#include <set>

#include "ir/llvm/ir.hpp"
#include "support/text.hpp"

namespace cp::cpu::ptx {

// Thrown for anything that the host does not translate.
struct Untranslated : std::exception {};

// `add.cc.u32 $0, $1, 1` has the name "add", the modifiers "cc" and "u32", and three operands.
struct Statement {
  std::string name;
  Strings modifiers;
  Strings operands;

  // Removes the first modifier that is one of these, and returns it. A statement with one
  // left over is not translated.
  std::string take(std::initializer_list<std::string_view> words);
  const std::string& operator[](size_t index) const;
};

// The flag that add.cc and its like leave for a later statement.
struct Carry {
  std::string value;  // An i1; empty if there is none.
  bool borrow = false;
};

// The registers of one asm call, and the lines of IR that replace it.
class Assembly {
 public:
  // New values are named `prefix` and a number.
  Assembly(std::string prefix, Carry carry, bool is_volatile)
      : carry(std::move(carry)), is_volatile(is_volatile), prefix_(std::move(prefix)) {}

  // Adds an instruction, and returns the name of its result.
  std::string add(const auto&... text) {
    std::string result = cat(prefix_, lines.size());
    lines.push_back(cat(result, " = ", text...));
    return result;
  }
  // Adds and declares a call. It returns nothing if `type` is "void".
  std::string call(std::string_view type, std::string_view function,
                   const std::vector<llvm::Value>& arguments);

  // The bits of a value as another type, cut short or extended with zeros.
  std::string convert(const llvm::Value& value, const std::string& type);
  // A register, a special register or a number, as `type`.
  std::string read(const std::string& operand, const std::string& type);
  // Under a predicate, the register keeps its value unless that holds.
  void write(const std::string& operand, const llvm::Value& value);
  // The pointer for an operand such as `[$1 + 4]`.
  std::string address(const std::string& operand);

  std::map<std::string, llvm::Value> registers;
  std::string predicate;  // Of the current statement; empty if it has none.
  Carry carry;
  const bool is_volatile;
  Strings lines;
  std::set<std::string> declarations;

 private:
  std::string special_register(std::string_view name);
  std::string lane();

  std::string prefix_;
};

// The width of a scalar type of IR.
unsigned bits_of(std::string_view type);

// Writes the IR for a statement.
void translate(Statement statement, Assembly& out);

}  // namespace cp::cpu::ptx
