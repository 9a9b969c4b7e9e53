// NVIDIA's container of cubins and PTX for several targets.
#pragma once

#include <optional>

#include "build/toolchain.hpp"
#include "targets/nvidia/target.hpp"

namespace cp::nvidia {

bool is_fatbin(const build::Unit& unit);

// The newest of each kind that a device can use.
struct FatbinChoice {
  std::optional<build::Unit> cubin;
  std::optional<build::Unit> ptx;
};

// Fails with INVALID_IMAGE if the fatbin is damaged or has nothing for the device.
FatbinChoice choose_from_fatbin(const build::Unit& fatbin, Target device);

}  // namespace cp::nvidia
