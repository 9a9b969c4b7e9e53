// SPIR-V with policies, compiled by ocloc.
#pragma once

#include "build/toolchain.hpp"

namespace cp::intel {

const build::Toolchain& toolchain();

}  // namespace cp::intel
