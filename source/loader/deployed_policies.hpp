// Warns at exit if builds were given CP_POLICY_FILE and no line of it matched in any of them. The warning
// cannot come sooner: a later build may have the kernel.
#pragma once

#include <cp/cp.h>

#include <span>

namespace cp::loader {

// Call this with each new context's devices. A build that lists none is for some of these.
void note_devices(std::span<const cp_device_handle_t> devices);

// Call this after a build or link has succeeded. The descriptors' policy files have their text.
void note_builds(cp_program_handle_t program, std::span<const cp_build_desc_t> descs);

}  // namespace cp::loader
