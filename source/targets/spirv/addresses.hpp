// Addresses in the initial values of variables, such as `int* cursor = &table[2]`.
#pragma once

#include <string>

namespace cp::spirv {

// Rewrites such addresses into the one form that drivers get right. A module with none is returned as it is.
std::string with_sound_addresses(std::string module, const std::string& name);

}  // namespace cp::spirv
