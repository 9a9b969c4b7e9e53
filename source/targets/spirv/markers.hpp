// Markers carry facts about a variable that SPIR-V cannot state. A marker is an exported byte, named by one
// of these prefixes and the variable's symbol. Unlike a decoration, it survives every translator and linker.
#pragma once

#include <string_view>

namespace cp::spirv {

// Marks a __constant__ variable, which the host may write. SPIR-V's own constants could be folded into code.
inline constexpr std::string_view constant_marker = "cp.constant.";

// Marks an import that was declared as an array of unknown length.
inline constexpr std::string_view unsized_marker = "cp.unsized.";

}  // namespace cp::spirv
