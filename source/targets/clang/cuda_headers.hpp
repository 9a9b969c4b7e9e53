// libcp's own CUDA and HIP headers, which every toolchain carries: the folder include/cp/cuda.
#pragma once

#include "targets/clang/kernel_headers.hpp"

namespace cp::clang {

// Those, and <cp/kernel.h> with its parts.
const std::vector<Header>& cuda_headers();

}  // namespace cp::clang
