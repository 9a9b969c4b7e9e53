#include "policy/spirv/lower.hpp"
#include "rules.hpp"
#include "targets/spirv/interface.hpp"
#include "targets/spirv/specialize.hpp"

namespace cp::fuzz {

bool feed(std::string_view input) {
  namespace words = policy::spirv;
  Choices choices(input);
  std::optional<words::Module> module;
  if (!accepts([&] { module.emplace(input, "input.spv"); })) return false;
  const std::string written = module->write();
  require(words::Module(written, "written").write() == written, "a module reads back as it was written");

  accepts([&] { spirv::Specializer({{0, "four"}, {1, "1"}}).apply(written, "input.spv"); });
  accepts([&] { spirv::prepare(written, "input.spv", {"table"}); });

  std::vector<policy::Operand> operands;
  if (!accepts([&] { operands = words::survey(*module); })) return false;
  policy::Report report;
  accepts([&] {
    const words::Compiler compiler{"pvc",
                                   choices.of({words::Mechanism::decorations, words::Mechanism::builtins})};
    words::lower(*module, rules_for(operands, choices), compiler, report);
    module->write();
  });
  policy::to_string(report);
  return true;
}

}  // namespace cp::fuzz
