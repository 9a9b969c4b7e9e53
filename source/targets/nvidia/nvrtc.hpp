// Source to PTX.
#pragma once

#include "build/toolchain.hpp"
#include "targets/nvidia/options.hpp"
#include "targets/nvidia/toolkit.hpp"

namespace cp::nvidia {

// Relocatable PTX: otherwise the compiler would turn an extern variable into a definition. Adds to `log`.
std::string compile_to_ptx(const Toolkit& toolkit, const build::Unit& source, const Options& options,
                           std::string& log);

// The architectures that the installed NVRTC knows; none if there is no NVRTC.
std::vector<unsigned> nvrtc_targets();

}  // namespace cp::nvidia
