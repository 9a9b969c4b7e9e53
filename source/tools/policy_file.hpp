// Adds what a tuning found to a policy file that already has lines.
#pragma once

#include <cp/tune.h>

#include <string>

namespace cp::tools {

// The text to write to `path`. If a policy file is there, its lines stay, but for those that the tuning
// replaces. `underlay` says that the candidates were built on top of that file: then only a line for the same
// target, kernel and operand is replaced. Otherwise so is every line for exactly this target and kernel,
// since the kernel was timed without them.
std::string merged_policy_file(const std::string& path, const cp_tuning_info_t& tuning,
                               std::string_view target, bool underlay);

}  // namespace cp::tools
