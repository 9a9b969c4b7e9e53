// How an adapter plugs its driver into the runtime.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/device.hpp"

namespace cp::runtime {

struct Backend {
  // The features that some device of the adapter may have, beside build_features.
  Features features;
  // Starts the driver; see cp_list_devices_t. Fails with NOT_FOUND without hardware. Devices are never freed.
  std::vector<std::unique_ptr<Device>> (*list_devices)(bool named);
  // Describes an offline device. For an unknown target it fails with NOT_FOUND, and lists the known ones.
  DeviceInfo (*describe_target)(const std::string& target);
};

// A backend's list_devices calls this to say which devices it left out, and why.
void note_left_out(std::string reasons);

// The first of the adapter's devices that has this uuid, or null.
const Device* find_device(const std::string& uuid);

// The body of an adapter's cpAdapterInit.
cp_result_t init_adapter(const Backend& backend, const cp_loader_interface_t* services,
                         const cp_adapter_interface_t** adapter) noexcept;

}  // namespace cp::runtime
