#include "targets/spirv/global_size.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace cp::spirv {
namespace {

// The variable of a built-in. Zero if the module has none.
Id find_built_in(const Module& module, spv::BuiltIn which) {
  const auto found = std::ranges::find_if(module.globals, [&](const Instruction& global) {
    return global.op == spv::OpDecorate && global.at(1) == spv::DecorationBuiltIn && global.at(2) == which;
  });
  return found == module.globals.end() ? 0 : found->at(0);
}

// Finds or adds the variable of a built-in, and lets each kernel that may use `model` use it too.
Id built_in_like(Module& module, const Instruction& model, spv::BuiltIn which, std::string_view symbol) {
  Id variable = find_built_in(module, which);
  if (!variable) {
    variable = module.add({spv::OpVariable, model.type, module.new_id(), {model.at(0)}});
    module.intern(spv::OpCapability, 0, {spv::CapabilityLinkage});
    module.add({spv::OpDecorate, 0, 0, {variable, spv::DecorationBuiltIn, which}});
    module.add({spv::OpDecorate, 0, 0,
                with_string({variable, spv::DecorationLinkageAttributes}, symbol, {spv::LinkageTypeImport})});
  }
  for (Instruction& entry : module.globals) {
    if (entry.op != spv::OpEntryPoint) continue;
    const std::span used = entry.from(3 + entry.string_at(2).size() / 4);
    if (std::ranges::count(used, model.result) && !std::ranges::count(used, variable))
      entry.operands.push_back(variable);
  }
  return variable;
}

bool derives_pointer(spv::Op op) {
  return op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain || op == spv::OpPtrAccessChain ||
         op == spv::OpInBoundsPtrAccessChain || op == spv::OpPtrCastToGeneric;
}

}  // namespace

void compute_global_size(Module& module) {
  const Id id = find_built_in(module, spv::BuiltInGlobalSize);
  if (!id) return;
  const Instruction size = Index(module)[id];
  if (size.op != spv::OpVariable) return;
  // For each pointer into the global size, those to the same place in its two factors.
  std::map<Id, std::array<Id, 2>> factors;
  factors[id] = {built_in_like(module, size, spv::BuiltInNumWorkgroups, "__spirv_BuiltInNumWorkgroups"),
                 built_in_like(module, size, spv::BuiltInWorkgroupSize, "__spirv_BuiltInWorkgroupSize")};
  for (Function& function : module.functions) {
    for (Instruction& instruction : std::exchange(function.body, {})) {
      const bool loads = instruction.op == spv::OpLoad;
      if ((loads || derives_pointer(instruction.op)) && factors.contains(instruction.at(0))) {
        std::array<Id, 2> pair = factors[instruction.at(0)];
        for (Id& factor : pair) {
          Instruction& copy = function.body.emplace_back(instruction);
          copy.operands[0] = factor;
          factor = copy.result = module.new_id();
        }
        if (loads) {
          instruction = {spv::OpIMul, instruction.type, instruction.result, {pair[0], pair[1]}};
        } else {
          factors[instruction.result] = pair;
        }
      }
      function.body.push_back(std::move(instruction));
    }
  }
}

}  // namespace cp::spirv
