// AMD's targets. A target is a processor, such as gfx942, and may go on to name the modes that the GPU is in,
// as in gfx942:sramecc+:xnack-. Code for a target that leaves a mode out runs in both of its settings.
#pragma once

#include <string>
#include <string_view>

namespace cp::amd {

// The target that a user means, with its modes in the compiler's order. Fails with NOT_FOUND and the reason.
std::string known_target(const std::string& name);

// These two take a name such as "amdgcn-amd-amdhsa--gfx942:xnack-", or any end of it that has the processor.
std::string target_in(std::string_view name);     // "gfx942:xnack-"
std::string processor_of(std::string_view name);  // "gfx942"

// 9 for gfx942, and 11 for gfx1100. Wavefronts have 64 lanes in generation 9, and 32 after it.
unsigned generation_of(std::string_view processor);

// Whether the processors fit and no mode is contradicted. `built` may also be generic, as gfx11-generic is.
bool runs_on(std::string_view built, std::string_view device);

// Whether `name` says nothing but what `target` says: its processor, and some or all of its modes.
bool confirms(std::string_view name, std::string_view target);

}  // namespace cp::amd
