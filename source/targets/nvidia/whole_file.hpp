// Source with host code or standard headers, which NVRTC refuses. Clang compiles it, with libcp's own
// headers.
#pragma once

#include "targets/clang/dialect.hpp"
#include "targets/nvidia/options.hpp"
#include "targets/nvidia/toolkit.hpp"

namespace cp::nvidia {

// For a cache key: clang and libdevice.
std::string whole_file_identity(const Toolkit& toolkit);

// Returns PTX for `target`, or for the newest older one that every supported clang knows. Adds to `log`.
std::string compile_whole_file(const Toolkit& toolkit, const build::Unit& source,
                               const clang::Dialect& dialect, Target target, std::string& log);

}  // namespace cp::nvidia
