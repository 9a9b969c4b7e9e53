// Adds what a tuning found to a policy file that already has lines.
#pragma once

#include <cp/tune.h>

#include <string>
#include <vector>

namespace cp::tools {

// A kernel, as policy lines name it, and the launch sizes that it was tuned on.
struct TunedKernel {
  std::string name;
  uint64_t min_blocks;
  uint64_t max_blocks;
};

// The text to write to `path`. If a policy file is there, its lines stay, but for those that the tuning
// replaces: the lines for exactly this target and a tuned kernel that hold at a tuned launch size, since the
// kernel was timed without them. One with a range keeps its other sizes. `underlay` says that the candidates
// were built on top of that file: then a line is replaced only by a new one for its operand. A kernel that
// `tuned` lacks counts as tuned on all sizes.
std::string merged_policy_file(const std::string& path, const cp_tuning_info_t& tuning,
                               std::string_view target, bool underlay,
                               const std::vector<TunedKernel>& tuned = {});

}  // namespace cp::tools
