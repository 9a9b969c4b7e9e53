#include "ir/ptx/module.hpp"

#include <algorithm>
#include <set>

#include "ir/ptx/code.hpp"

namespace cp::ptx {
namespace {

using Slots = std::map<std::string, Slot, std::less<>>;

std::string external_declaration(const Unit& unit, const Declaration& variable) {
  std::string declarator(variable.declarator.in(unit.text));
  if (const size_t open = declarator.find("[]");
      open != std::string::npos && declarator.rfind('[') == open && variable.bits != 0)
    declarator.insert(open + 1, cat(variable.size * 8 / variable.bits));
  return cat(".extern ", variable.specifiers.in(unit.text), ' ', declarator, ';');
}

// Replaces each declaration for which `replacement` gives a text.
template <class Replacement>
std::vector<Splice> redeclare(const Unit& unit, Replacement replacement) {
  std::vector<Splice> splices;
  // One statement may declare several variables; each then gets a statement of its own.
  for (auto variable = unit.variables.begin(); variable != unit.variables.end();) {
    const Range statement = variable->statement;
    std::vector<std::string> statements;
    bool changed = false;
    for (; variable != unit.variables.end() && variable->statement.begin == statement.begin; ++variable) {
      const Range head{statement.begin, variable->specifiers.end};
      const Range rest{variable->declarator.begin, variable->end};
      const std::optional<std::string> text = replacement(*variable);
      changed |= text.has_value();
      statements.push_back(text ? *text : cat(head.in(unit.text), ' ', rest.in(unit.text), ';'));
    }
    if (changed) splices.push_back({statement, join(statements, " ")});
  }
  return splices;
}

void apply(Module& module, std::vector<Splice> splices) {
  if (splices.empty()) return;
  module.text = spliced(module.text, {0, static_cast<uint32_t>(module.text.size())}, std::move(splices));
}

// Wraps the instruction in a block that first loads the addresses that it names. False if that cannot work.
bool load_from_slots(const Unit& unit, const Code& code, const Instruction& instruction, const Slots& slots,
                     std::vector<Splice>& splices) {
  std::string loads;
  std::vector<Splice> renamed;
  std::optional<Lexer> lexer;
  for (const Atom& atom : code.atoms(instruction)) {
    const auto slot = atom.kind == Atom::Kind::outer ? slots.find(code.names[atom.index]) : slots.end();
    if (slot == slots.end()) continue;
    if (!lexer) {
      lexer.emplace(unit.name, unit.text, instruction.range, instruction.line);
      // Skip the instruction's name first, since a variable may be spelt the same.
      while (!lexer->at(Token::Kind::end) && lexer->take().text.data() != instruction.name.data()) continue;
    }
    while (!lexer->at(Token::Kind::end) && lexer->peek().text != slot->first) lexer->take();
    Range name = lexer->take().range;
    if (lexer->peek().is('[') || atom.number == INT64_MAX) return false;  // An element, or an expression.
    const std::string address = cat("%cp_slot", renamed.size());
    loads += cat(".reg .u64 ", address, "; ld.const.u64 ", address, ", [", slot->second.symbol, "]; ");
    if (!atom.address) {
      // Only inside [] may a register have an offset.
      while (lexer->peek().is('+') || lexer->peek().is('-') || lexer->at(Token::Kind::number))
        name.end = lexer->take().range.end;
      if (atom.number) loads += cat("add.s64 ", address, ", ", address, ", ", atom.number, "; ");
    }
    renamed.push_back({name, address});
  }
  if (!renamed.empty()) {
    splices.push_back({instruction.range,
                       cat("{ ", loads, spliced(unit.text, instruction.range, std::move(renamed)), " }")});
  }
  return true;
}

}  // namespace

Outline outline(const Module& module) {
  const Unit unit = parse_unit(module);
  Outline result{std::string(unit.version), std::string(unit.target)};
  for (const Function& function : unit.functions)
    if (function.kernel && function.defined())
      result.kernels.push_back({std::string(function.name), function.parameters.size()});
  for (const Function& function : unit.functions)
    if (function.defined() && function.linkage == Linkage::visible)
      result.exports.emplace_back(function.name);
  std::map<std::string_view, size_t> places;
  for (const Declaration& variable : unit.variables) {
    if (variable.space != Space::global && variable.space != Space::constant) continue;
    if (variable.linkage == Linkage::visible) result.exports.emplace_back(variable.name);
    const bool defined = variable.linkage != Linkage::external;
    // A module may declare a variable before it defines it.
    const auto [place, added] = places.try_emplace(variable.name, result.variables.size());
    if (added) result.variables.emplace_back();
    if (added || defined)
      result.variables[place->second] = {std::string(variable.name),
                                         variable.size,
                                         variable.space == Space::constant,
                                         defined,
                                         variable.initialised,
                                         variable.linkage != Linkage::internal};
  }
  return result;
}

void make_external(Module& module, const std::vector<std::string>& symbols) {
  const Unit unit = parse_unit(module);
  const std::set<std::string_view> wanted(symbols.begin(), symbols.end());
  apply(module, redeclare(unit, [&](const Declaration& variable) -> std::optional<std::string> {
          if (variable.space != Space::global || variable.linkage == Linkage::external ||
              !wanted.contains(variable.name))
            return std::nullopt;
          return external_declaration(unit, variable);
        }));
}

bool use_slots(Module& module, const Slots& slots) {
  const Unit unit = parse_unit(module);
  const auto has_slot = [&](std::string_view name) { return slots.contains(name); };
  if (std::ranges::any_of(unit.mentioned, has_slot)) return false;
  std::set<std::string_view> declared;
  std::vector<Splice> splices =
      redeclare(unit, [&](const Declaration& variable) -> std::optional<std::string> {
        const auto slot = slots.find(variable.name);
        if (slot == slots.end()) return std::nullopt;
        if (!declared.insert(variable.name).second) return "";
        return cat(slot->second.define ? ".visible" : ".extern", " .const .align 8 .u64 ",
                   slot->second.symbol, ';');
      });
  for (const Function& function : unit.functions) {
    if (!function.defined()) continue;
    const Code code = parse_code(unit, function);
    if (std::ranges::any_of(code.mentioned, has_slot)) return false;
    for (const Instruction& instruction : code.instructions) {
      if (!load_from_slots(unit, code, instruction, slots, splices)) return false;
    }
  }
  apply(module, std::move(splices));
  return true;
}

}  // namespace cp::ptx
