#include "targets/spirv/arrays.hpp"

namespace cp::spirv {

Arrays::Arrays(const llvm::Function& kernel, const llvm::Module& module) : definitions_(kernel) {
  for (const llvm::Global& global : module.globals) {
    if (global.address_space() == 3) shared_[global.name] = global.value.empty() ? dynamic : global.name;
  }
}

std::set<std::string> Arrays::of(const std::string& pointer) const {
  std::set<std::string> arrays;
  for (const std::string& origin : definitions_.origins(pointer)) {
    if (const llvm::Instruction* definition = definitions_.find(origin)) {
      if (definition->opcode != "alloca") arrays.insert(unknown);
      continue;
    }
    llvm::for_each_name(origin, "@%", [&](std::string_view name) {
      const auto found = shared_.find(name);
      arrays.emplace(found == shared_.end() ? name : found->second);
    });
  }
  return arrays;
}

}  // namespace cp::spirv
