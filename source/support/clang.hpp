// Finds clang, for the toolchains and for cpcc.
#pragma once

#include "support/tool.hpp"

namespace cp {

// CP_CLANG, or an installed clang-18 to clang-22.
Tool find_clang();

}  // namespace cp
