// Markers carry facts about a variable or kernel that SPIR-V cannot state. A marker is an exported byte,
// named by one of these prefixes and the symbol. Unlike a decoration, it survives every translator and
// linker.
#pragma once

#include <string_view>

#include "ir/llvm/ir.hpp"

namespace cp::spirv {

// Marks a __constant__ variable, which the host may write. SPIR-V's own constants could be folded into code.
inline constexpr std::string_view constant_marker = "cp.constant.";

// Marks an import that was declared as an array of unknown length.
inline constexpr std::string_view unsized_marker = "cp.unsized.";

// Marks a kernel whose blocks have a limit. The number of threads and a dot come before the symbol.
inline constexpr std::string_view threads_marker = "cp.threads.";

// Adds one, unless the module has it.
void add_marker(llvm::Module& module, std::string_view marker);

}  // namespace cp::spirv
