// Tells gdb of a program's kernels before they are loaded, so that it takes breakpoints and conditions in
// them.
#pragma once

#include "frontends/cpcc/device_code.hpp"

namespace cp::cpcc {

// Clang's options that link the outline of linked device code into an object. There are none unless the code
// was built for debugging on the host: source/targets/cpu/debug_outline.hpp says what an outline is.
Strings outline_options(const DeviceCode& code, Steps& steps);

}  // namespace cp::cpcc
