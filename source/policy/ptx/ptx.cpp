#include "policy/ptx/ptx.hpp"

#include <algorithm>
#include <set>

#include "policy/ptx/editor.hpp"

namespace cp::policy::ptx {
namespace {

class NvidiaTarget : public Target {
 public:
  NvidiaTarget(const Program& program, std::string_view name) : program_(program), name_(name) {
    for (const Unit& unit : program.units) dialects_.emplace_back(unit, name);
  }

  const std::vector<Dialect>& dialects() const { return dialects_; }

  std::string_view name() const override { return name_; }
  Policy supported() const override { return ptx::supported(name_); }
  std::string why_unsupported(cp_access_flags_t flags) const override {
    return std::string(flags & CP_ACCESS_BYPASS_L2 ? kNoBypass : kNoPriorities);
  }
  std::string location(uint32_t function, const flow::Access& access) const override {
    return cat(unit(function).name, ':', site(function, access).line);
  }
  std::string text(uint32_t function, const flow::Access& access) const override {
    return instruction_text(unit(function), site(function, access));
  }
  Rewrite rewrite(uint32_t function, const flow::Access& access, cp_access_flags_t flags) const override {
    return lower_access(unit(function), dialects_[program_.sources[function].unit], site(function, access),
                        flags)
        .rewrite;
  }

 private:
  const Unit& unit(uint32_t function) const { return program_.units[program_.sources[function].unit]; }
  const Site& site(uint32_t function, const flow::Access& access) const {
    return program_.sources[function].sites[access.site];
  }

  const Program& program_;
  std::string_view name_;
  std::vector<Dialect> dialects_;
};

std::string external_declaration(const Unit& unit, const Declaration& variable) {
  std::string declarator(variable.declarator.in(unit.text));
  if (const size_t open = declarator.find("[]");
      open != std::string::npos && declarator.rfind('[') == open && variable.bits != 0)
    declarator.insert(open + 1, cat(variable.size * 8 / variable.bits));
  return cat(".extern ", variable.specifiers.in(unit.text), ' ', declarator, ';');
}

}  // namespace

Policy supported(std::string_view target) {
  const uint32_t number = architecture(target);
  if (number == 0) return {};
  cp_access_flags_t flags =
      CP_ACCESS_CACHED | CP_ACCESS_STREAM | CP_ACCESS_BYPASS_L1 | CP_ACCESS_VOLATILE | CP_ACCESS_BEST_EFFORT;
  if (number >= 80) flags |= CP_ACCESS_KEEP;
  return {flags, flags | CP_ACCESS_WRITE_THROUGH};
}

void lower(std::vector<Module>& modules, const std::vector<Rule>& rules, std::string_view target,
           const ParameterNames& names, Report& report) {
  if (rules.empty()) return;
  if (architecture(target) == 0)
    fail(CP_RESULT_ERROR_UNSUPPORTED, "'", target, "' is no target for PTX, such as sm_90");
  const Program program(modules, names);
  const NvidiaTarget nvidia(program, target);
  std::vector<std::string> texts =
      edit(program, nvidia.dialects(), plan(program.flow, rules, nvidia, report));
  for (size_t index = 0; index < texts.size(); ++index)
    if (!texts[index].empty()) modules[index].text = std::move(texts[index]);
}

std::vector<Operand> survey(const std::vector<Module>& modules, const ParameterNames& names, Census* census) {
  return policy::survey(Program(modules, names).flow, census);
}

Outline outline(const Module& module) {
  const Unit unit = parse_unit(module);
  Outline result{std::string(unit.version), std::string(unit.target)};
  for (const Function& function : unit.functions)
    if (function.kernel && function.defined())
      result.kernels.push_back({std::string(function.name), function.parameters.size()});
  std::map<std::string_view, size_t> places;
  for (const Declaration& variable : unit.variables) {
    if (variable.space != Space::global && variable.space != Space::constant) continue;
    const bool defined = variable.linkage != Linkage::external;
    // A module may declare a variable before it defines it.
    const auto [place, added] = places.try_emplace(variable.name, result.variables.size());
    if (added) result.variables.emplace_back();
    if (added || defined)
      result.variables[place->second] = {std::string(variable.name), variable.size,
                                         variable.space == Space::constant, defined, variable.initialised};
  }
  return result;
}

void make_external(Module& module, const std::vector<std::string>& symbols) {
  const Unit unit = parse_unit(module);
  const std::set<std::string_view> wanted(symbols.begin(), symbols.end());
  const auto is_wanted = [&](const Declaration& variable) {
    return variable.space == Space::global && variable.linkage != Linkage::external &&
           wanted.contains(variable.name);
  };
  std::vector<Splice> splices;
  // One statement may declare several variables; each then gets a statement of its own.
  for (auto first = unit.variables.begin(), last = first; first != unit.variables.end(); first = last) {
    while (last != unit.variables.end() && last->statement.begin == first->statement.begin) ++last;
    if (std::none_of(first, last, is_wanted)) continue;
    std::vector<std::string> statements;
    for (auto variable = first; variable != last; ++variable) {
      const Range head{variable->statement.begin, variable->specifiers.end};
      const Range rest{variable->declarator.begin, variable->end};
      statements.push_back(is_wanted(*variable) ? external_declaration(unit, *variable)
                                                : cat(head.in(unit.text), ' ', rest.in(unit.text), ';'));
    }
    splices.push_back({first->statement, join(statements, " ")});
  }
  if (!splices.empty())
    module.text = spliced(unit.text, {0, static_cast<uint32_t>(unit.text.size())}, std::move(splices));
}

}  // namespace cp::policy::ptx
