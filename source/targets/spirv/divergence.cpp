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

std::vector<bool> divergent_blocks(const llvm::Function& kernel, const llvm::Module& module,
                                   const llvm::ControlFlow& flow) {
  std::set<std::string, std::less<>> varying = racing_loads(kernel, module, flow);
  for (const llvm::Function::Parameter& parameter : kernel.parameters) {
    // Each thread has its own copy of a struct, and may change it.
    if (!value_type(parameter).empty() && !llvm::has_word(parameter.attributes, "readonly"))
      varying.insert(parameter.name);
  }
  const auto uses_varying = [&](const llvm::Instruction& instruction) {
    bool found = false;
    for_each_use(instruction, [&](std::string_view name) { found = found || varying.contains(name); });
    return found;
  };
  std::vector<bool> divergent(flow.exit + 1);
  std::vector<bool> merges(flow.exit + 1);  // Threads may arrive from different predecessors.
  std::vector<bool> forked(flow.exit);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t block = 0; block < flow.exit; ++block) {
      const auto& instructions = kernel.blocks[block].instructions;
      for (const llvm::Instruction& instruction : instructions) {
        if (instruction.result.empty() || varying.contains(instruction.result)) continue;
        const bool steady = instruction.opcode == "phi" ? !merges[block] : is_steady(instruction);
        if (steady && !divergent[block] && !uses_varying(instruction)) continue;
        varying.insert(instruction.result);
        changed = true;
      }
      if (forked[block] || !uses_varying(instructions.back())) continue;
      forked[block] = changed = true;
      const size_t join = flow.join[block];
      merges[join] = true;
      for (const size_t inner :
           flow.reach(flow.successors[block], [&](size_t other) { return other == join; }))
        divergent[inner] = true;
    }
  }
  return divergent;
}

}  // namespace cp::spirv
