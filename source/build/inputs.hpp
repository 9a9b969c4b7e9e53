// Every rule about a job's inputs, for all targets: what may be linked, given an option or given a policy.
//
//   the unit holds      is linked with others   takes options          takes policies
//   source              yes                     all                    yes
//   IR                  unless a whole program  the code generator's   yes
//   machine code        if relocatable          none                   no
//   both, as a fatbin   its IR stands in where its machine code will not do
//
// -D, -U, -I and -isystem are accepted with any input. What breaks a rule is refused with UNSUPPORTED.
#pragma once

#include "build/toolchain.hpp"

namespace cp::build {

// Each of these adds code to a job that already has its options.
void add_image(Job& job, const Toolchain& toolchain, Unit image);
// `earlier` is the job of a compile or of a bundle. Its rules and constants go before the job's own.
void add_translated(Job& job, const Job& earlier);

// The job with its source translated. Its options are then those of the link: its units', and its own.
Job translate(const Toolchain& toolchain, Job job, std::string& log);

// These take a translated job. The first makes the checks of the second, and no code.
void require_linkable(const Toolchain& toolchain, Job job);
void link(const Toolchain& toolchain, const Job& job, Artifact& artifact);
std::vector<policy::Operand> survey(const Toolchain& toolchain, const Job& job);

// Whether a bundle's binary already is what the job asks for, so that no compiler is needed.
bool serves_as_it_is(const Artifact& built, const Job& job);

// For code that takes no policy because of `cause`. A rule that names one of its kernels is refused. Any
// other is INVALID_POLICY, or is listed as unmatched if it is optional or for another target.
void refuse_rules(const Job& job, const Artifact& code, std::string_view cause, policy::Report& report);

}  // namespace cp::build
