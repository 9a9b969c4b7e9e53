// NVIDIA's container of cubins and PTX for several targets.
#pragma once

#include <optional>

#include "core/toolchain.hpp"
#include "cuda/target.hpp"

namespace cp::cuda {

bool is_fatbin(const core::Unit& unit);

// The newest of each kind that a device can use.
struct FatbinChoice {
  std::optional<core::Unit> cubin;
  std::optional<core::Unit> ptx;
};

// Fails with INVALID_IMAGE if the fatbin is damaged or has nothing for the device.
FatbinChoice choose_from_fatbin(const core::Unit& fatbin, Target device);

}  // namespace cp::cuda
