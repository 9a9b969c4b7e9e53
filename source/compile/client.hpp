// Running cp-compile from an adapter.
#pragma once

#include "compile/protocol.hpp"

namespace cp::compile {

// For cache keys.
std::string identity();

// Returns the outputs, and adds to `log`. If the compiler crashes, this fails with BUILD_FAILED.
Words run(const Request& request, std::string& log);

}  // namespace cp::compile
