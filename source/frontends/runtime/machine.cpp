#include "frontends/runtime/machine.hpp"

#include <algorithm>
#include <cstdlib>

#include "frontends/runtime/module.hpp"
#include "frontends/runtime/nvidia_driver.hpp"
#include "frontends/runtime/stream.hpp"

namespace cp::runtime_api {
namespace {

using Devices = std::vector<cp::Device>;

std::atomic<Machine*> started = nullptr;

// The devices of each adapter that CP_ADAPTER selects, the best adapter first.
std::vector<Devices> devices_by_adapter() {
  std::vector<Devices> groups;
  for (const cp::Device& device : cp::Device::all()) {
    const auto group = std::ranges::find(groups, std::string_view(device.adapter()),
                                         [](const Devices& devices) { return devices[0].adapter(); });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(device);
  }
  return groups;
}

bool has_code_for(const Image& sample, const Context& context, const cp::Device& device) {
  const cp_image_handle_t image = sample.get();
  const cp_device_handle_t handle = device.get();
  const Program program(fetch<cp_program_handle_t>(cpProgramCreate, context.get(), 1, &image));
  const cp_build_desc_t desc{
      .device_count = 1, .devices = &handle, .flags = CP_BUILD_IGNORE_POLICY_ENVIRONMENT};
  const cp_result_t result = cpProgramBuild(program.get(), 1, &desc);
  return result != CP_RESULT_ERROR_INVALID_IMAGE && result != CP_RESULT_ERROR_UNSUPPORTED;
}

bool is_gpu(const cp::Device& device) {
  return device.property(CP_DEVICE_PROPERTY_TYPE) == CP_DEVICE_TYPE_GPU;
}

// The first adapter that the program has code for. With code for none, it is the first GPU's or else the
// last.
Context choose_context() {
  const std::vector<Devices> groups = devices_by_adapter();
  const Image sample = groups.size() > 1 ? smallest_image() : Image();
  const cp::Device& best = groups[0][0];
  for (size_t i = 0; sample && i < groups.size(); ++i) {
    const cp::Device& device = groups[i][0];
    Context context(groups[i]);
    if (!has_code_for(sample, context, device)) continue;
    if (i > 0 && is_gpu(best)) {
      tell(cat("this program has no code for ", best.name(), " (", best.target(), "), so it runs on the ",
               device.adapter(), " adapter; set CP_ADAPTER to choose"));
    }
    return context;
  }
  return Context(is_gpu(best) ? groups.front() : groups.back());
}

Machine* start() try {
  auto made = std::make_unique<Machine>(Machine{choose_context(), {}});
  for (const auto device : detail::fetch_list<cp_device_handle_t>(cpContextListDevices, made->context.get()))
    made->devices.emplace_back(device, static_cast<int>(made->devices.size()));
  shares_streams = find_vendor_library(made->devices[0]);
  // It is registered after the driver's own handlers, and so runs before them.
  std::atexit([] {
    note_exit();
    finish_all_work();
  });
  return started = made.release();
} catch (const Exception& failure) {
  tell(failure.what());
  return nullptr;
}

}  // namespace

uint64_t Device::property_or_zero(cp_device_property_t which) const {
  uint64_t value = 0;
  if (const cp_result_t result = cpDeviceGetProperty(get(), which, &value);
      result != CP_RESULT_ERROR_UNSUPPORTED)
    check(result);
  return value;
}

SpareQueue::SpareQueue(const Device& device) : lock_(device.spare_mutex) {
  const cp_queue_desc_t desc{.device = device.get()};
  if (!device.spare_queue)
    device.spare_queue = Queue(fetch<cp_queue_handle_t>(cpQueueCreate, context(), &desc));
  queue_ = device.spare_queue.get();
}

Machine& machine() {
  static Machine* const made = start();
  require(made != nullptr, cudaErrorNoDevice);
  return *made;
}

Machine* started_machine() noexcept { return started; }

Device& device_numbered(int number) {
  std::deque<Device>& devices = machine().devices;
  require(number >= 0 && static_cast<size_t>(number) < devices.size(), cudaErrorInvalidDevice);
  return devices[number];
}

cp_device_handle_t device_at(cudaMemLocation location) {
  if (location.type == cudaMemLocationTypeDevice) return device_numbered(location.id).get();
  constexpr int last_kind_of_host = 4;  // CUDA also has two kinds of NUMA node.
  require(location.type >= cudaMemLocationTypeHost && int{location.type} <= last_kind_of_host);
  return nullptr;
}

}  // namespace cp::runtime_api
