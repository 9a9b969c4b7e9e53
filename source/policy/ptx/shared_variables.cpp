#include "policy/ptx/shared_variables.hpp"

#include <algorithm>

namespace cp::policy::ptx {

SharedVariables::SharedVariables(Program& program, uint32_t unit, const Code& code)
    : program_(program), unit_(unit), code_(code), registers_(code.registers.size(), unset) {
  for (const Declaration& declaration : code.declarations)
    declarations_.push_back(declaration.space == Space::shared ? program.add_shared(declaration)
                                                               : no_address);
  for (const auto& formal : code.formal_registers)
    if (formal) registers_[*formal] = no_address;
  // Compiled code settles in two or three passes.
  constexpr int most_passes = 16;
  for (int pass = 0; pass < most_passes; ++pass)
    if (!refine()) return;
  std::ranges::fill(registers_, 0);
}

uint32_t SharedVariables::of(const Atom& address) const { return std::max<Guess>(guess(address), 0); }

SharedVariables::Guess SharedVariables::either(Guess one, Guess other) {
  if (one == unset || other == unset) return std::max(one, other);
  return one == other ? one : 0;
}

SharedVariables::Guess SharedVariables::sum(Guess one, Guess other) {
  if (one >= 0 && other >= 0) return 0;
  return one < 0 && other < 0 ? std::min(one, other) : std::max(one, other);
}

SharedVariables::Guess SharedVariables::guess(const Atom& atom) const {
  if (atom.kind == Atom::Kind::reg) return registers_[atom.index];
  if (atom.kind == Atom::Kind::local) return declarations_[atom.index];
  if (atom.kind != Atom::Kind::outer) return no_address;
  const Symbol symbol = program_.find(unit_, code_.names[atom.index]);
  return symbol.kind == Symbol::Kind::shared ? symbol.index : no_address;
}

SharedVariables::Guess SharedVariables::result_of(const Instruction& instruction) const {
  const auto in = [&](size_t operand) {
    const std::span<const Atom> atoms = code_.operand(instruction, operand);
    return atoms.size() == 1 ? guess(atoms[0]) : no_address;
  };
  const std::string_view name = instruction.name;
  if (is_one_of(name, {"mov", "cvt", "cvta"})) return in(1);
  if (is_one_of(name, {"add", "or", "xor", "and"})) return sum(in(1), in(2));
  if (name == "sub") return in(2) >= 0 ? 0 : sum(in(1), in(2));
  if (name == "mad") return in(3);
  return name == "selp" ? either(in(1), in(2)) : no_address;
}

// One pass over the function. Returns whether it changed anything.
bool SharedVariables::refine() {
  bool changed = false;
  for (const Instruction& instruction : code_.instructions) {
    for (const Atom& atom : code_.destination(instruction)) {
      if (atom.kind != Atom::Kind::reg) continue;
      const Guess next = either(registers_[atom.index], result_of(instruction));
      changed |= next != registers_[atom.index];
      registers_[atom.index] = next;
    }
  }
  return changed;
}

}  // namespace cp::policy::ptx
