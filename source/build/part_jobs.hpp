// Dividing a job with host files into the jobs of its parts. parts.hpp says what those are.
#pragma once

#include "build/toolchain.hpp"

namespace cp::build {

// The host files must hold only device code. Pieces with no kernel or variable are left out, and so are those
// with nothing for the target, with a note in `log`. The jobs have no rules.
std::vector<Job> part_jobs(const Toolchain& toolchain, const Job& job, std::string& log);

}  // namespace cp::build
