// Clang's offload bundles, which hipcc --genco writes.
#pragma once

#include <string>
#include <string_view>

namespace cp::amd {

struct Binary {
  std::string code_object;  // Or LLVM bitcode, from -fgpu-rdc.
  // What HIP is given to load: the code object, or the whole bundle if that has several modes for the target,
  // such as xnack+ and xnack-, since only HIP knows the device's mode.
  std::string loadable;
};

// The target's code object from a bundle, or INVALID_IMAGE if there is none. Other input comes back as it is.
Binary unbundle(const std::string& bytes, const std::string& name, const std::string& target);

}  // namespace cp::amd
