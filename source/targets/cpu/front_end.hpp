// The host's first step: from source to LLVM IR that describes one thread, with no pass run on it.
#pragma once

#include "build/job.hpp"

namespace cp::cpu {

// Clang's options for a step that writes device IR. Loops are left whole, or unrolled completely, so that the
// loop over threads can be vectorised around them.
Strings device_options(const std::string& level);

// `options` are clang's. Adds the diagnostics to `log`.
std::string run_front_end(const build::Unit& unit, const Strings& options, const std::string& level,
                          std::string& log);

}  // namespace cp::cpu
