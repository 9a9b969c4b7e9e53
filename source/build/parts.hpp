// Jobs with host files, which hold a whole program for each of their source files. Each of those is a part,
// and so is the link of all relocatable code with the job's other units. Parts are built one by one, and
// loaded side by side. The binary of several is an archive of theirs, and a symbol that several define is
// SYMBOL@N in the Nth.
#pragma once

#include "build/toolchain.hpp"

namespace cp::build {

// These are as in inputs.hpp, for a translated job that may have host files. The first two leave only the
// device code of those in the job.
void require_parts_linkable(const Toolchain& toolchain, Job& job);
void link_parts(const Toolchain& toolchain, Job& job, Artifact& artifact);
std::vector<policy::Operand> survey_parts(const Toolchain& toolchain, const Artifact& artifact);

bool has_parts(const Artifact& artifact);

// The target, binary, kernels and variables of each, for an artifact that has parts.
std::vector<Artifact> parts_of(const Toolchain& toolchain, const Artifact& artifact);

// "k@2" gives "k" and 2. A symbol with no number gives 0.
std::pair<std::string, size_t> split_part(std::string_view symbol);

// The toolchain's own, for an artifact that may have parts.
bool runs_on(const Toolchain& toolchain, const Artifact& artifact, const std::string& target);
std::string disassemble(const Toolchain& toolchain, const Artifact& artifact);

}  // namespace cp::build
