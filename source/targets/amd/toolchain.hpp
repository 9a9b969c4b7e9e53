// From HIP source, LLVM IR, code objects and offload bundles to a code object.
#pragma once

#include "build/toolchain.hpp"

namespace cp::amd {

// A GPU's target is its processor alone, so that its builds run in any mode. `gpu` is that target with the
// modes that the GPU is in, which code from elsewhere must fit. It is empty for an offline device.
const build::Toolchain& toolchain(const std::string& gpu = "");

}  // namespace cp::amd
