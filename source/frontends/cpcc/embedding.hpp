// Puts a source's device code into the object of its host code.
#pragma once

#include "frontends/cpcc/device_code.hpp"

namespace cp::cpcc {

// The options with which the host pass embeds `code`, and registers it when the program starts.
Strings embedding_options(const Command& command, const Source& source, DeviceCode code, Steps& steps);

}  // namespace cp::cpcc
