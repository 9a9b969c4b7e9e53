// Templates of kernels that are instantiated by name, for every toolchain: a use of the instance is added to
// the source, and the translated code tells which symbol the compiler took the name for.
#pragma once

#include "build/toolchain.hpp"

namespace cp::build {

// Moves each option --instantiate=NAME to the job's instances, so that no toolchain sees it.
// This comes before the job gets its units.
Job with_instances_listed(Job job);

// Translates the job's units. Its instances, and those that its policies name, are then in their code.
void translate_units(const Toolchain& toolchain, Job& job, std::string& log);

// The symbol that `name` was found to stand for, or else `name`.
std::string resolved(const std::vector<Instance>& instances, const std::string& name);

// Takes over what `earlier` has resolved, and makes the job's rules use it.
void adopt_instances(Job& job, const Job& earlier);

// Fails with NOT_FOUND unless each of the job's instances is among `kernels`.
void require_instances(const Job& job, const std::vector<KernelInfo>& kernels);

// For a build with no kernel: a note that names the templates in the job's source. Empty if it has none.
std::string note_on_templates(const Job& job);

}  // namespace cp::build
