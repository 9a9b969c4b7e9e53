#include "runtime/adapter.hpp"

#include <map>
#include <mutex>

#include "generated/runtime_api.hpp"

namespace cp::runtime {
namespace {

// Never destroyed: devices live as long as the process, static destructors included.
struct State {
  Backend backend;
  std::vector<cp_feature_t> features;
  cp_adapter_interface_t interface;
  std::vector<std::unique_ptr<Device>> devices;
  std::vector<cp_device_handle_t> handles;
  std::string left_out;
  std::mutex mutex;
  std::map<std::string, std::unique_ptr<Device>> offline;
};
State* state = nullptr;

cp_result_t list_devices(bool named, uint32_t* count, const cp_device_handle_t** devices) noexcept try {
  state->devices = state->backend.list_devices(named);
  for (const auto& device : state->devices) state->handles.push_back(handle_of(*device));
  *count = state->handles.size();
  *devices = state->handles.data();
  return CP_RESULT_SUCCESS;
} catch (...) {
  return report("list_devices");
}

cp_result_t get_offline_device(const char* target, cp_device_handle_t* device) noexcept try {
  const std::scoped_lock lock(state->mutex);
  auto found = state->offline.find(target);
  if (found == state->offline.end()) {
    DeviceInfo info = state->backend.describe_target(target);
    info.name = cat("offline ", target);
    // Registered variables change what is built, so an offline device accepts the kinds that real ones do.
    info.features = build_features |
                    (state->backend.features & bit(CP_FEATURE_VARIABLES, CP_FEATURE_HOST_VARIABLES,
                                                   CP_FEATURE_MANAGED_VARIABLES, CP_FEATURE_SPECIALIZATION));
    found = state->offline.emplace(target, std::make_unique<Device>(std::move(info))).first;
  }
  *device = handle_of(*found->second);
  return CP_RESULT_SUCCESS;
} catch (...) {
  return report("get_offline_device");
}

}  // namespace

void note_left_out(std::string reasons) {
  state->left_out = std::move(reasons);
  state->interface.left_out = state->left_out.c_str();
}

const Device* find_device(const std::string& uuid) {
  for (const auto& device : state->devices) {
    if (device->info().uuid == uuid) return device.get();
  }
  return nullptr;
}

cp_result_t init_adapter(const Backend& backend, const cp_loader_interface_t* services,
                         const cp_adapter_interface_t** adapter) noexcept {
  if (loader) {
    return services->set_error(CP_RESULT_ERROR_UNAVAILABLE, "cpAdapterInit",
                               "it is already loaded under another name");
  }
  loader = services;
  log_writer = services->log;
  try {
    state = new State{backend};
    for (Features rest = backend.features | build_features | run_features; rest; rest &= rest - 1) {
      state->features.push_back(first_feature(rest));
    }
    state->interface = {.version = CP_INTERFACE_VERSION_CURRENT,
                        .flags = CP_ADAPTER_CHECKS_REQUESTS,
                        .feature_count = static_cast<uint32_t>(state->features.size()),
                        .features = state->features.data(),
                        .table_size = sizeof table,
                        .table = &table,
                        .list_devices = list_devices,
                        .get_offline_device = get_offline_device};
    *adapter = &state->interface;
    return CP_RESULT_SUCCESS;
  } catch (...) {
    return report("cpAdapterInit");
  }
}

}  // namespace cp::runtime
