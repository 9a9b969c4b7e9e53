#include "opencl/command_buffers.hpp"

#include <algorithm>

#include "opencl/device.hpp"

namespace cp::opencl {

std::optional<CommandBuffers> CommandBuffers::of(cl_device_id device) {
  const auto is_declared = [](const cl_name_version& extension) {
    return std::string_view(extension.name) == "cl_khr_command_buffer" &&
           extension.version >= CL_MAKE_VERSION(0, 9, 5) && extension.version <= CL_MAKE_VERSION(0, 9, 7);
  };
  constexpr cl_device_info capabilities = 0x12A9;
  constexpr cl_device_info required_queue_properties = 0x12AA;
  constexpr cl_bitfield simultaneous = 1 << 2;
  if (std::ranges::none_of(
          query_list<cl_name_version>(api.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION),
          is_declared) ||
      !(device_info<cl_bitfield>(device, capabilities) & simultaneous) ||
      (device_info<cl_bitfield>(device, required_queue_properties) & ~cl_bitfield{CL_QUEUE_PROFILING_ENABLE}))
    return std::nullopt;
  CommandBuffers buffers{};
  ExtensionBinder bind{device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM)};
  bind(buffers.create, "clCreateCommandBufferKHR");
  bind(buffers.finalize, "clFinalizeCommandBufferKHR");
  bind(buffers.release, "clReleaseCommandBufferKHR");
  bind(buffers.enqueue, "clEnqueueCommandBufferKHR");
  bind(buffers.launch, "clCommandNDRangeKernelKHR");
  bind(buffers.copy, "clCommandSVMMemcpyKHR");
  bind(buffers.fill, "clCommandSVMMemFillKHR");
  return bind.complete ? std::optional(buffers) : std::nullopt;
}

}  // namespace cp::opencl
