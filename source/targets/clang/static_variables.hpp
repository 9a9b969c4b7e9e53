// Static device variables in the IR that clang makes of CUDA or HIP source.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::clang {

// Clang renames a static variable that host code mentions to "NAME.static.HASH". When it is told to keep
// every variable, it also leaves a second one, NAME, which kernels do not use. This makes them one static
// NAME. For NVIDIA's target, whose names have no dots, `mark` is "__static__".
inline std::string with_single_statics(std::string ir, const std::string& unit_name,
                                       std::string_view mark = ".static.") {
  if (ir.find(mark) == std::string::npos) return ir;
  llvm::Module module = llvm::parse(unit_name, ir);
  llvm::Renaming renaming;
  std::set<std::string> twins;
  for (llvm::Global& global : module.globals) {
    const std::string symbol = llvm::symbol_of(global.name);
    const size_t at = symbol.find(mark);
    if (at == std::string::npos || !symbol.starts_with("_Z") || global.value.empty()) continue;
    twins.insert(renaming[global.name] = llvm::name_of('@', symbol.substr(0, at)));
    global.prefix =
        "internal addrspace(" + std::to_string(global.address_space()) + ") externally_initialized";
  }
  std::erase_if(module.globals, [&](const llvm::Global& global) { return twins.contains(global.name); });
  return llvm::renamed(print(module), renaming);
}

}  // namespace cp::clang
