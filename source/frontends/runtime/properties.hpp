// A device's properties in CUDA's terms.
#pragma once

#include "frontends/runtime/machine.hpp"

namespace cp::runtime_api {

const cudaDeviceProp& properties_of(const Device& device);

}  // namespace cp::runtime_api
