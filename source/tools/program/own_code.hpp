// The loads that a program is likely to make, going by the fatbins in its file.
#pragma once

#include <deque>
#include <set>

#include "frontends/preload/protocol/messages.hpp"

namespace cp::tools {

// For these architectures, or with none for those that each fatbin was compiled for. `program` is named as
// in a shell. Nothing for a script, or a file that cannot be read.
std::deque<preload::LoadRequest> likely_loads(const std::string& program,
                                              const std::set<uint32_t>& architectures);

}  // namespace cp::tools
