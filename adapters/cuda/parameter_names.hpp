// Kernels' parameter names, which PTX loses.
#pragma once

#include "core/toolchain.hpp"
#include "policy/ptx/ptx.hpp"

namespace cp::cuda {

// Reads the kernels' definitions in `texts`, unpreprocessed. A kernel gets no names if a macro writes its
// signature, or if several definitions could be it and they differ.
std::vector<core::Unit::ParameterNames> find_parameter_names(
    const std::vector<std::string_view>& texts, const std::vector<policy::ptx::Outline::Kernel>& kernels);

}  // namespace cp::cuda
