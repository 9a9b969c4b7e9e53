#include "policy/llvm/amdgpu.hpp"
#include "policy/llvm/x86.hpp"
#include "rules.hpp"
#include "targets/amd/older_ir.hpp"

namespace cp::fuzz {
namespace {

policy::llvm::Interface every_function_a_kernel(const llvm::Module& module) {
  policy::llvm::Interface interface;
  for (const llvm::Function& function : module.functions) {
    if (function.blocks.empty() || function.prefix.find("internal") != std::string::npos) continue;
    interface.kernels[llvm::symbol_of(function.name)].resize(function.parameters.size());
  }
  return interface;
}

}  // namespace

bool feed(std::string_view input) {
  Choices choices(input);
  if (choices.below(8) == 0) accepts([&] { amd::in_older_spelling(std::string(input)); });
  llvm::Module module;
  policy::llvm::Interface interface;
  std::vector<policy::Operand> operands;
  if (!accepts([&] {
        module = llvm::parse("input.ll", input);
        interface = every_function_a_kernel(module);
        operands = policy::llvm::survey(module, interface);
      })) {
    return false;
  }
  policy::Report report;
  accepts([&] {
    const std::vector<policy::Rule> rules = rules_for(operands, choices);
    if (module.triple.starts_with("amdgcn")) {
      policy::llvm::amdgpu::lower(module, interface, rules,
                                  choices.of({"gfx90a", "gfx942", "gfx1100", "gfx1200"}), report);
    } else {
      policy::llvm::lower(module, interface, rules, *policy::llvm::x86_emitter(choices.of({0, 1, 2, 3, 4})),
                          report);
      llvm::print(module);
    }
  });
  policy::to_string(report);
  return true;
}

}  // namespace cp::fuzz
