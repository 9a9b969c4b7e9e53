// AMD's architectures.
#pragma once

#include <string>
#include <string_view>

namespace cp::amd {

// Fails with NOT_FOUND, and a list of those that it knows.
void require_known_target(const std::string& name);

// "gfx942" of "amdgcn-amd-amdhsa--gfx942:xnack-", or of any end of that.
std::string processor_of(std::string_view target_id);

// `built` may also be generic, as gfx11-generic is.
bool runs_on(std::string_view built, std::string_view device);

}  // namespace cp::amd
