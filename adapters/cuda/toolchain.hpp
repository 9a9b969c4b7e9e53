// Source, PTX, cubins and fatbins to one cubin, with policies applied to the PTX. It needs no driver.
#pragma once

#include "core/toolchain.hpp"

namespace cp::cuda {

const core::Toolchain& toolchain();

}  // namespace cp::cuda
