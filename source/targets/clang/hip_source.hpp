// Compiles source in clang's HIP mode, for a target other than NVIDIA's.
#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace cp::clang {

// Returns the IR, with inline PTX marked (inline_ptx.hpp). `options` name the target and the output.
std::string compile_hip(const TemporaryFolder& folder, const std::string& source, const Strings& options,
                        std::string& log);

}  // namespace cp::clang
