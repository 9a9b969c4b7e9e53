// Loading an artifact that may have several binaries, as build/parts.hpp describes.
#pragma once

#include "build/toolchain.hpp"
#include "runtime/runtime.hpp"

namespace cp::runtime {

// As Runtime::load().
std::unique_ptr<Module> load_parts(Runtime& runtime, const build::Toolchain& toolchain,
                                   const build::Artifact& artifact,
                                   const std::map<std::string, void*>& addresses);

}  // namespace cp::runtime
