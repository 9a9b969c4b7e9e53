// Intel's drivers give a kernel only the low 32 bits of get_global_size().
#pragma once

#include "ir/spirv/module.hpp"

namespace cp::spirv {

// Makes kernels multiply the count of blocks by their size. That is equal, since libcp launches whole blocks.
void compute_global_size(Module& module);

}  // namespace cp::spirv
