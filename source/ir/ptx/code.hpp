// A function's body: its instructions, with every name resolved through the scopes, and its basic blocks.
#pragma once

#include <span>

#include "ir/ptx/unit.hpp"

namespace cp::ptx {

// A register, name or number in an operand, with the constant added to it.
struct Atom {
  enum class Kind : uint8_t {
    other,     // A floating-point literal, or the sink `_`.
    constant,  // `number`.
    reg,       // Register `index`.
    local,     // Code::declarations[index].
    outer,     // Code::names[index]: a name from outside the function, a label or a special register.
  };
  Kind kind = Kind::other;
  bool address = false;  // Inside [].
  bool list = false;     // Inside ().
  bool part = false;     // One lane of a vector register.
  uint16_t operand = 0;  // Which of the instruction's operands it stands in.
  uint32_t index = 0;
  int64_t number = 0;
};

struct Instruction {
  std::string_view name;  // "ld"
  uint32_t first_qualifier = 0;
  uint32_t qualifiers = 0;
  uint32_t first_atom = 0;
  uint32_t atoms = 0;
  uint32_t block = 0;
  uint32_t line = 0;
  Range range;  // From its guard to its ';'.
  bool guarded = false;
};

struct Code {
  // The function's parameters and results, in that order, and then what the body declares.
  std::vector<Declaration> declarations;
  std::vector<uint32_t> registers;                        // For each register, its index in `declarations`.
  std::vector<std::optional<uint32_t>> formal_registers;  // For each parameter and result, its register.
  std::vector<std::string_view> names;
  std::vector<std::string_view> mentioned;  // Names in initialisers and lists of call targets.
  // The first is an "entry" and the last a "ret". The parser adds both; the text has neither.
  std::vector<Instruction> instructions;
  std::vector<std::vector<uint32_t>> predecessors;  // For each block, the blocks that lead to it.
  std::vector<std::string_view> qualifier_pool;
  std::vector<Atom> atom_pool;

  std::span<const std::string_view> qualifiers(const Instruction& instruction) const {
    return {qualifier_pool.data() + instruction.first_qualifier, instruction.qualifiers};
  }
  std::span<const Atom> atoms(const Instruction& instruction) const {
    return {atom_pool.data() + instruction.first_atom, instruction.atoms};
  }
  std::span<const Atom> operand(const Instruction& instruction, size_t index) const;
  // The atoms that the instruction writes, if they are registers.
  std::span<const Atom> destination(const Instruction& instruction) const;
  bool has(const Instruction& instruction, std::string_view qualifier) const;
  // Whether instruction `at` runs whenever the one before it does, and only then. Guards do not count.
  bool always_follows(uint32_t at) const;
  // Whether the atom is a register that is wide enough for a pointer.
  bool is_wide(const Atom& atom) const {
    return atom.kind == Atom::Kind::reg && declarations[registers[atom.index]].bits >= 64;
  }
};

Code parse_code(const Unit& unit, const Function& function);

}  // namespace cp::ptx
