// Clang's offload bundles, which hipcc --genco writes.
#pragma once

#include <string>
#include <string_view>

namespace cp::amd {

struct Binary {
  std::string code_object;
  // What the runtime gets: the same, or a plain bundle if that has it in several modes, such as xnack+ and
  // xnack-, since only the runtime knows the device's.
  std::string loadable;
};

// Anything but a bundle comes back as it is. Fails with INVALID_IMAGE if nothing in a bundle runs on the
// target.
Binary unbundle(const std::string& bytes, const std::string& name, const std::string& target);

}  // namespace cp::amd
