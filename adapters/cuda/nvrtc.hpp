// Source to PTX.
#pragma once

#include "core/toolchain.hpp"
#include "cuda/options.hpp"

namespace cp::cuda {

// Relocatable PTX: otherwise the compiler would turn an extern variable into a definition. Adds to `log`.
std::string compile_to_ptx(const core::Unit& source, const Options& options, std::string& log);

// The architectures that the installed NVRTC knows; none if there is no NVRTC.
std::vector<unsigned> nvrtc_targets();

}  // namespace cp::cuda
