#include "common/runtime.hpp"

namespace cp::gpu {
namespace {

std::vector<cp_device_handle_t>& all_devices() {
  static auto& devices = *new std::vector<cp_device_handle_t>;  // Never destroyed, like the devices.
  return devices;
}

}  // namespace

Device::Device(runtime::DeviceInfo info, int handle) : runtime::Device(std::move(info)), handle_(handle) {}

void Device::publish(const std::vector<std::unique_ptr<runtime::Device>>& devices) {
  for (const auto& device : devices) all_devices().push_back(runtime::handle_of(*device));
}

cp_device_handle_t Device::with_ordinal(int ordinal) {
  return static_cast<size_t>(ordinal) < all_devices().size() ? all_devices()[ordinal] : nullptr;
}

std::shared_ptr<runtime::Runtime> Device::open(void* native) {
  return std::make_shared<Runtime>(*this, native);
}

uint64_t Device::free_memory_bytes() const {
  const DriverContext context(*this, nullptr);
  const Current current(context);
  size_t free = 0;
  size_t total = 0;
  check(api.memory_info(&free, &total), "asking for free memory");
  return free;
}

uint32_t Device::highest_queue_priority() const {
  const DriverContext context(*this, nullptr);
  const Current current(context);
  int least = 0;
  int greatest = 0;
  check(api.stream_priorities(&least, &greatest), "asking for the range of priorities");
  return -greatest;
}

}  // namespace cp::gpu
