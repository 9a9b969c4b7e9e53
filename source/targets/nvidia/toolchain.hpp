// Source, PTX, cubins and fatbins to one cubin, with policies applied to the PTX. It needs no driver.
#pragma once

#include "build/toolchain.hpp"

namespace cp::nvidia {

const build::Toolchain& toolchain();

}  // namespace cp::nvidia
