// The ELF files that Intel's compiler writes.
#pragma once

#include <string_view>

namespace cp::intel {

// The SPIR-V that the binary was compiled from. Fails with INVALID_IMAGE, in a message that has `name`.
std::string_view spirv_of(std::string_view binary, std::string_view name);

}  // namespace cp::intel
