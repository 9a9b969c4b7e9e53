// What SPIR-V cannot say about a variable, an exported byte says by its name: one of these and the variable's
// symbol. Unlike a decoration, that survives every translator and linker.
#pragma once

#include <string_view>

namespace cp::spirv {

// Only the host writes it. SPIR-V's own constants may be folded into code.
inline constexpr std::string_view constant_marker = "cp.constant.";

// An import that was declared as an array of unknown length.
inline constexpr std::string_view unsized_marker = "cp.unsized.";

}  // namespace cp::spirv
