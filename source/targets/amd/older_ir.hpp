// Triton and other compilers write IR with a newer LLVM than ROCm's.
#pragma once

#include <optional>
#include <string>

namespace cp::amd {

// The IR without the hints that LLVM 19 to 22 added, and with buffer descriptors made as before. Nothing if
// it has none of these.
std::optional<std::string> in_older_spelling(const std::string& text);

}  // namespace cp::amd
