// Building for one device, with its driver's compiler.
#pragma once

#include "opencl/device.hpp"

namespace cp::opencl {

// With `spirv`, everything reaches the driver as SPIR-V. Without, it gets OpenCL C as it is.
// `intel_target` is Level Zero's name for an Intel GPU, and otherwise empty.
std::unique_ptr<build::Toolchain> make_toolchain(Platform& platform, cl_device_id device, bool spirv,
                                                 std::string intel_target);

// That of the offline target, which has no driver.
const build::Toolchain& portable_toolchain();

}  // namespace cp::opencl
