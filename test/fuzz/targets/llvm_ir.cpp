#include "hip/older_ir.hpp"
#include "policy/llvm/amdgpu.hpp"
#include "policy/llvm/x86.hpp"
#include "rules.hpp"

namespace cp::fuzz {
namespace {

namespace ir = policy::llvm;

ir::Interface every_function_a_kernel(const ir::Module& module) {
  ir::Interface interface;
  for (const ir::Function& function : module.functions) {
    if (function.blocks.empty() || function.prefix.find("internal") != std::string::npos) continue;
    interface.kernels[ir::symbol_of(function.name)].resize(function.parameters.size());
  }
  return interface;
}

}  // namespace

bool feed(std::string_view input) {
  Choices choices(input);
  if (choices.below(8) == 0) accepts([&] { hip::in_older_spelling(std::string(input)); });
  ir::Module module;
  ir::Interface interface;
  std::vector<policy::Operand> operands;
  if (!accepts([&] {
        module = ir::parse("input.ll", input);
        interface = every_function_a_kernel(module);
        operands = ir::survey(module, interface);
      })) {
    return false;
  }
  policy::Report report;
  accepts([&] {
    const std::vector<policy::Rule> rules = rules_for(operands, choices);
    if (module.triple.starts_with("amdgcn")) {
      ir::amdgpu::lower(module, interface, rules, choices.of({"gfx90a", "gfx942", "gfx1100", "gfx1200"}),
                        report);
    } else {
      ir::lower(module, interface, rules, *ir::x86_emitter(choices.of({0, 1, 2, 3, 4})), report);
      ir::print(module);
    }
  });
  policy::to_string(report);
  return true;
}

}  // namespace cp::fuzz
