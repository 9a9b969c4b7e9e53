// Bundles as a job's units: which entry is for the target, and whether it must be built again.
#pragma once

#include "build/toolchain.hpp"

namespace cp::build {

// The entry for exactly this target, or else the last that runs on it. Failing those, one whose IR can be
// built again. Throws NothingForTarget if there is none.
Artifact pick_entry(const Toolchain& toolchain, const Unit& bundle, const std::string& target);

// If the job is one bundle, whose binary already is what the job asks for, this makes that the artifact.
bool take_from_bundle(const Toolchain& toolchain, const Job& job, Artifact& artifact);

// The job with each bundle replaced by the units of its entry.
Job with_bundles_opened(const Toolchain& toolchain, Job job);

}  // namespace cp::build
