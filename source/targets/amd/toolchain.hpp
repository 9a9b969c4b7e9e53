// From HIP source, LLVM IR, code objects and offload bundles to a code object.
#pragma once

#include "build/toolchain.hpp"

namespace cp::amd {

const build::Toolchain& toolchain();

}  // namespace cp::amd
