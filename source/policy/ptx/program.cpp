#include "policy/ptx/program.hpp"

namespace cp::policy::ptx {
namespace {

flow::Parameter::Kind kind_of(const Declaration& parameter) {
  using Kind = flow::Parameter::Kind;
  if (parameter.array || parameter.size > 8) return Kind::aggregate;
  if (parameter.pointee) return parameter.pointee == Space::shared ? Kind::shared : Kind::pointer;
  return parameter.bits == 64 && !parameter.floating ? Kind::untyped : Kind::integer;
}

}  // namespace

Program::Program(const std::vector<Module>& modules, const ParameterNames& names) : own_(modules.size()) {
  units.reserve(modules.size());
  for (const Module& module : modules) units.push_back(parse_unit(module));
  for (uint32_t unit = 0; unit < units.size(); ++unit) declare(unit);
  for (uint32_t unit = 0; unit < units.size(); ++unit)
    for (const std::string_view name : units[unit].mentioned) mention(unit, name);
  for (uint32_t index = 0; index < sources.size(); ++index) {
    translate(*this, index);
    flow::Function& function = flow.functions[index];
    // A list of another length is for another signature: a pack was expanded, say.
    const auto found = names.find(function.symbol);
    if (found == names.end() || found->second.size() != function.parameters.size()) continue;
    for (size_t at = 0; at < found->second.size(); ++at) function.parameters[at].name = found->second[at];
  }
}

uint32_t Program::add_variable(const Declaration& declaration) {
  flow.variables.push_back({std::string(declaration.name), declaration.space == Space::global});
  return static_cast<uint32_t>(flow.variables.size() - 1);
}

uint32_t Program::add_shared(const Declaration& declaration) {
  return declaration.linkage == Linkage::internal && declaration.size != 0 ? ++shared_count_ : 0;
}

void Program::declare(uint32_t unit) {
  for (const Declaration& variable : units[unit].variables) {
    if (variable.space != Space::global && variable.space != Space::constant) {
      own_[unit][variable.name] =
          variable.space == Space::shared ? Symbol{Symbol::Kind::shared, add_shared(variable)} : Symbol{};
      continue;
    }
    Symbols& table = variable.linkage == Linkage::internal ? own_[unit] : linked_;
    if (!table.contains(variable.name))
      table[variable.name] = {Symbol::Kind::variable, add_variable(variable)};
  }
  for (const Function& function : units[unit].functions) {
    if (!function.defined()) continue;
    const Symbol symbol{Symbol::Kind::function, static_cast<uint32_t>(sources.size())};
    sources.push_back({unit, &function});
    flow::Function& graph = flow.functions.emplace_back();
    graph.symbol = function.name;
    graph.kernel = function.kernel;
    for (const Declaration& parameter : function.parameters) graph.parameters.push_back({kind_of(parameter)});
    own_[unit][function.name] = symbol;
    if (function.linkage == Linkage::internal) continue;
    // Of several weak definitions the linker may pick any.
    const auto [first, added] = linked_.try_emplace(function.name, symbol);
    if (!added && first->second.kind == Symbol::Kind::function)
      graph.address_taken = flow.functions[first->second.index].address_taken = true;
  }
}

Symbol Program::find(uint32_t unit, std::string_view name) const {
  for (const Symbols* table : {&own_[unit], &linked_})
    if (const auto found = table->find(name); found != table->end()) return found->second;
  return {};
}

Symbol Program::mention(uint32_t unit, std::string_view name) {
  const Symbol symbol = find(unit, name);
  if (symbol.kind == Symbol::Kind::function) flow.functions[symbol.index].address_taken = true;
  return symbol;
}

}  // namespace cp::policy::ptx
