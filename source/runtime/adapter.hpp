// How an adapter plugs its driver into the runtime.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/device.hpp"

namespace cp::runtime {

struct Backend {
  // What some device may have, beside build_features.
  Features features;
  // Starts the driver. Fails with NOT_FOUND if there is no hardware. The devices are never destroyed.
  std::vector<std::unique_ptr<Device>> (*list_devices)(bool named);
  // Fails with NOT_FOUND, saying which targets it knows, if this is not one.
  DeviceInfo (*describe_target)(const std::string& target);
};

// For list_devices: says which devices it does not list, and why.
void note_left_out(std::string reasons);

// The first of the adapter's devices that has this uuid, or null.
const Device* find_device(const std::string& uuid);

// The body of an adapter's cpAdapterInit.
cp_result_t init_adapter(const Backend& backend, const cp_loader_interface_t* services,
                         const cp_adapter_interface_t** adapter) noexcept;

}  // namespace cp::runtime
