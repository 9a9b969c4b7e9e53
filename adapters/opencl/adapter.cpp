// The opencl adapter's entry point, and which devices it lists.
#include "runtime/adapter.hpp"

#include <unistd.h>

#include <algorithm>

#include "opencl/device.hpp"
#include "opencl/toolchain.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "targets/spirv/toolchain.hpp"

namespace cp::opencl {
namespace {

constexpr cl_uint nvidia = 0x10DE;

bool exists(const char* path) { return access(path, F_OK) == 0; }

// The ICD loader starts every installed driver, which is slow, and some abort beside the LLVM that HIP loads.
// So that is risked only for a GPU that neither cuda nor hip is there to serve.
void require_hardware() {
  if (exists("/dev/kfd"))
    fail(CP_RESULT_ERROR_NOT_FOUND,
         "it is not probed beside AMD's compute driver unless CP_ADAPTER names it");
  if (exists("/dev/mali0") || exists("/dev/kgsl-3d0")) return;
  for (const std::string& node : list_folder("/dev/dri")) {
    if (!node.starts_with("renderD")) continue;
    const std::string vendor = cat("/sys/class/drm/", node, "/device/vendor");
    if (!is_file(vendor) || lower_case(trim(read_file(vendor))) != "0x10de") return;
  }
  fail(CP_RESULT_ERROR_NOT_FOUND,
       "no GPU shows but those of cuda, if any; CP_ADAPTER=opencl probes all the same");
}

template <class Item, class Get, class... Arguments>
std::vector<Item> enumerate(Get get, Arguments... arguments) {
  cl_uint count = 0;
  if (!is_known(get(arguments..., 0, nullptr, &count)) || count == 0) return {};
  std::vector<Item> items(count);
  check(get(arguments..., count, items.data(), nullptr), "listing platforms and devices");
  return items;
}

// The host and cuda adapters serve these better.
bool is_only_by_name(cl_device_id device) {
  return (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) ||
         device_info<cl_uint>(device, CL_DEVICE_VENDOR_ID) == nvidia;
}

std::vector<std::unique_ptr<runtime::Device>> list_devices(bool named) {
  if (!named) require_hardware();
  const CompilerUse use;  // A driver loads its compiler with itself.
  try {
    load_driver();
  } catch (const Error& error) {
    // Most machines with a display have no OpenCL, which is nothing to warn of.
    fail(named ? error.code() : CP_RESULT_ERROR_NOT_FOUND, error.what());
  }
  std::vector<std::pair<std::shared_ptr<Platform>, cl_device_id>> found;
  std::vector<std::string> left_out;
  for (cl_platform_id id : enumerate<cl_platform_id>(api.clGetPlatformIDs)) {
    std::vector<cl_device_id> usable;
    for (cl_device_id device : enumerate<cl_device_id>(api.clGetDeviceIDs, id, CL_DEVICE_TYPE_ALL)) {
      std::string reason = why_unusable(device);
      if (reason.empty() && !named && is_only_by_name(device)) reason = "CP_ADAPTER does not name opencl";
      if (reason.empty()) {
        usable.push_back(device);
      } else {
        left_out.push_back(
            cat('\'', query_text(api.clGetDeviceInfo, device, CL_DEVICE_NAME), "' is left out: ", reason));
      }
    }
    if (usable.empty()) continue;
    const auto platform = std::make_shared<Platform>(id, usable);
    for (cl_device_id device : usable) found.emplace_back(platform, device);
  }
  if (found.empty())
    fail(CP_RESULT_ERROR_NOT_FOUND,
         left_out.empty() ? "no OpenCL driver loaded and has a device" : join(left_out, "; "));
  runtime::note_left_out(join(left_out, "; "));

  // So a device has the same number whether or not the adapter is named.
  std::ranges::stable_partition(found, [](const auto& each) { return !is_only_by_name(each.second); });
  std::vector<std::unique_ptr<runtime::Device>> devices;
  devices.reserve(found.size());
  for (const auto& [platform, id] : found) devices.push_back(Device::make(platform, id, devices.size()));
  return devices;
}

runtime::DeviceInfo describe_target(const std::string& target) {
  if (target != spirv::portable_target)
    fail(CP_RESULT_ERROR_NOT_FOUND, "its only offline target is '", spirv::portable_target, "'");
  return {.adapter = "opencl", .target = target, .toolchain = &portable_toolchain()};
}

}  // namespace
}  // namespace cp::opencl

cp_result_t cpAdapterInit(const cp_loader_interface_t* loader, const cp_adapter_interface_t** adapter) {
  using namespace cp::opencl;
  return cp::runtime::init_adapter({possible_features(), list_devices, describe_target}, loader, adapter);
}
