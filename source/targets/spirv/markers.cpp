#include "targets/spirv/markers.hpp"

#include <algorithm>

namespace cp::spirv {

void add_marker(llvm::Module& module, std::string_view marker) {
  const std::string name = llvm::name_of('@', marker);
  if (!std::ranges::count(module.globals, name, &llvm::Global::name))
    module.globals.push_back({name, "addrspace(1)", "global", "i8", "0", ", align 1"});
}

}  // namespace cp::spirv
