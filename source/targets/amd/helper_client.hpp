// Running cp-compile from an adapter.
#pragma once

#include "targets/amd/helper/protocol.hpp"

namespace cp::compile {

// For cache keys.
std::string identity();

// Returns the outputs, and adds to `log`. If the compiler crashes, this fails with BUILD_FAILED.
Strings run(const Request& request, std::string& log);

}  // namespace cp::compile
