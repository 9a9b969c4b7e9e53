// Options such as -mcumode, whose setting a front end writes into the IR. The code generator follows the IR
// where that has a setting, and the option only where it has none.
#pragma once

#include "build/job.hpp"

namespace cp::amd {

// Whether it is such an option.
bool sets_a_mode(std::string_view option);

// Fails with UNSUPPORTED if an option asks for a mode that the target lacks, which clang would pass over.
void require_known_modes(const Strings& options, const std::string& target);

// Fails with UNSUPPORTED if the IR has another setting than the job asks for. An option that one of the job's
// parts was compiled with is not asked of the others. `from_source` says that libcp compiled this IR.
void require_modes(const build::Unit& ir, const build::Job& job, bool from_source);

}  // namespace cp::amd
