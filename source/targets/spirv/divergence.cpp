#include "targets/spirv/divergence.hpp"

#include <algorithm>

#include "support/text.hpp"
#include "targets/spirv/races.hpp"

namespace cp::spirv {
namespace {

// Whether equal arguments give an equal result in all threads of a block.
bool is_steady_function(std::string_view callee) {
  const auto has = [&](std::string_view part) { return callee.find(part) != std::string_view::npos; };
  return callee.starts_with("@llvm.") || has("__spirv_ocl_") || has("__spirv_BuiltInWorkgroup") ||
         has("__spirv_BuiltInNumWorkgroups") || has("__spirv_SpecConstant");
}

// Threads that load from one address get one value, unless they race with a store or ask for a fresh value.
bool is_steady(const llvm::Instruction& instruction) {
  if (instruction.opcode == "call") return is_steady_function(instruction.callee);
  if (instruction.opcode == "load")
    return !llvm::has_word(instruction.text, "volatile") && !llvm::has_word(instruction.text, "atomic");
  return !is_one_of(instruction.opcode, {"alloca", "atomicrmw", "cmpxchg", "va_arg"});
}

}  // namespace

llvm::Divergence divergence_of(const llvm::Function& kernel, const llvm::Module& module,
                               const llvm::ControlFlow& flow) {
  std::set<std::string, std::less<>> varying = racing_loads(kernel, module, flow);
  for (const llvm::Function::Parameter& parameter : kernel.parameters) {
    // Each thread has its own copy of a struct, and may change it.
    if (!value_type(parameter).empty() && !llvm::has_word(parameter.attributes, "readonly"))
      varying.insert(parameter.name);
  }
  return {kernel, flow, std::move(varying), is_steady};
}

bool is_common_to_block(std::string_view value, const llvm::Definitions& definitions, int steps) {
  const llvm::Instruction* definition = definitions.find(value);
  if (!definition) return true;
  bool common = steps > 0 && definition->opcode != "phi" && is_steady(*definition);
  for_each_use(*definition, [&](std::string_view used) {
    common = common && is_common_to_block(used, definitions, steps - 1);
  });
  return common;
}

}  // namespace cp::spirv
