// From HIP source, LLVM IR, code objects and offload bundles to a code object.
#pragma once

#include "core/toolchain.hpp"

namespace cp::hip {

const core::Toolchain& toolchain();

}  // namespace cp::hip
