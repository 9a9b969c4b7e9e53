// Respells IR for ROCm's LLVM, since Triton and other compilers write it with a newer one.
#pragma once

#include <optional>
#include <string>

namespace cp::amd {

// The IR without the hints of LLVM 19 to 22, and with older buffer descriptors. Empty if nothing changes.
std::optional<std::string> in_older_spelling(const std::string& text);

}  // namespace cp::amd
