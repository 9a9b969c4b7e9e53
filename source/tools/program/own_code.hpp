// What a program's file tells of its GPU code.
#pragma once

#include <deque>
#include <set>

#include "frontends/preload/protocol/messages.hpp"

namespace cp::tools {

// The name of one of NVIDIA's libraries that is linked into this file. Empty if there is none.
std::string vendor_library_in(const std::string& path);

// The loads that a program is likely to make, going by the fatbins in its file. If `architectures` is empty,
// they are for those of each fatbin's PTX. `program` is named as in a shell. Nothing for a script, or a file
// that cannot be read.
std::deque<preload::LoadRequest> likely_loads(const std::string& program,
                                              const std::set<uint32_t>& architectures);

}  // namespace cp::tools
