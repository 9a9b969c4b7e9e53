// Source, PTX, cubins and fatbins to one cubin, with policies applied to the PTX. It needs no driver.
#pragma once

#include "build/toolchain.hpp"
#include "support/version.hpp"

namespace cp::nvidia {

// It uses compilers whose code a driver of this CUDA version loads. An offline device has no driver.
const build::Toolchain& toolchain(const Version& driver = {});

}  // namespace cp::nvidia
