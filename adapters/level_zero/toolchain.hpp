// SPIR-V with policies, compiled by ocloc.
#pragma once

#include "core/toolchain.hpp"

namespace cp::level_zero {

const core::Toolchain& toolchain();

}  // namespace cp::level_zero
