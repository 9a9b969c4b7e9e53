#include "policy/ptx/ptx.hpp"

#include "rules.hpp"

namespace cp::fuzz {

bool feed(std::string_view input) {
  namespace ptx = policy::ptx;
  Choices choices(input);
  const ptx::Module given{"input.ptx", std::string(input)};
  ptx::Outline outline;
  if (!accepts([&] { outline = ptx::outline(given); })) return false;

  if (!outline.variables.empty()) {
    accepts([&] {
      const std::string& variable = outline.variables[choices.below(outline.variables.size())].symbol;
      ptx::Module module = given;
      ptx::make_external(module, {variable});
      ptx::use_slots(module, {{variable, {"slot", true}}});
    });
  }

  std::vector<ptx::Module> modules{given};
  std::vector<policy::Operand> operands;
  if (!accepts([&] { operands = ptx::survey(modules, {}); })) return false;
  policy::Report report;
  const char* target = choices.of({"sm_75", "sm_80", "sm_90", "sm_90", "sm_100a"});
  if (!accepts([&] { ptx::lower(modules, rules_for(operands, choices), target, {}, report); }))
    require(modules[0].text == input, "a refused module stays as it was");
  policy::to_string(report);
  return true;
}

}  // namespace cp::fuzz
