// Building cl_programs, each for one device, and asking about them.
#pragma once

#include "build/toolchain.hpp"
#include "opencl/driver.hpp"

namespace cp::opencl {

// These add the driver's diagnostics to `log`, and fail with the same text.
Owned<cl_program> build_spirv(cl_context context, cl_device_id device, std::string_view module,
                              const std::string& options, std::string& log);
struct Source {
  std::string text;
  std::string options;
};
Owned<cl_program> build_sources(cl_context context, cl_device_id device, const std::vector<Source>& sources,
                                std::string& log);

// Fails with INVALID_IMAGE and `name`.
Owned<cl_program> load_binary(cl_context context, cl_device_id device, std::string_view binary,
                              const std::string& name);

std::string binary_of(cl_program program, cl_device_id device);

// From the driver's own reflection, which names types but does not size them: so a kernel that takes a struct
// by value fails with UNSUPPORTED, as does a program that was built without -cl-kernel-arg-info.
std::vector<build::KernelInfo> kernels_of(cl_program program, const std::string& name);

}  // namespace cp::opencl
