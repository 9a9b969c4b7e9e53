// A CUDA or HIP device, which its driver knows by a number.
#pragma once

#include <vector>

#include "runtime/device.hpp"

namespace cp::gpu {

inline constexpr Features common_features =
    bit(CP_FEATURE_EXECUTION, CP_FEATURE_VARIABLES, CP_FEATURE_VARIABLE_IMPORT, CP_FEATURE_PINNED_MEMORY,
        CP_FEATURE_TRANSFER_2D, CP_FEATURE_EVENT_TIMING, CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_OCCUPANCY,
        CP_FEATURE_NATIVE_HANDLES, CP_FEATURE_MEMORY_EXPORT, CP_FEATURE_QUEUE_PRIORITIES);

class Device final : public runtime::Device {
 public:
  Device(runtime::DeviceInfo info, int handle);

  int handle() const { return handle_; }
  std::shared_ptr<runtime::Runtime> open(void* native) override;
  runtime::Link link_to(const runtime::Device& other) const override;
  uint64_t free_memory_bytes() const override;
  uint32_t highest_queue_priority() const override;
  uint64_t native() const override { return handle_; }

  // Remembers the adapter's devices, in the driver's order, for with_ordinal().
  static void publish(const std::vector<std::unique_ptr<runtime::Device>>& devices);
  // Null if the driver's ordinal is not one of libcp's devices.
  static cp_device_handle_t with_ordinal(int ordinal);

 private:
  int handle_;
};

}  // namespace cp::gpu
