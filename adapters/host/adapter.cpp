// The host adapter's entry point and devices.
#include "runtime/adapter.hpp"

#include <unistd.h>

#include "pool.hpp"
#include "runtime.hpp"
#include "support/files.hpp"

namespace cp::host {
namespace {

constexpr uint64_t most_devices = 64;

// A dependent launch may overlap the one before it, and need not.
constexpr Features features =
    bit(CP_FEATURE_EXECUTION, CP_FEATURE_VARIABLES, CP_FEATURE_HOST_VARIABLES, CP_FEATURE_MANAGED_VARIABLES,
        CP_FEATURE_VARIABLE_IMPORT, CP_FEATURE_PINNED_MEMORY, CP_FEATURE_MANAGED_MEMORY,
        CP_FEATURE_PAGEABLE_ACCESS, CP_FEATURE_HOST_REGISTRATION, CP_FEATURE_MEMORY_ADVICE,
        CP_FEATURE_TRANSFER_2D, CP_FEATURE_EVENT_TIMING, CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_OCCUPANCY,
        CP_FEATURE_COOPERATIVE_LAUNCH, CP_FEATURE_DEPENDENT_LAUNCH, CP_FEATURE_MEMORY_EXPORT);

uint64_t bytes_of_pages(int which) { return static_cast<uint64_t>(sysconf(which)) * sysconf(_SC_PAGESIZE); }

// The value on the first line of a /proc file that begins with `key`, or nothing.
std::string proc_value(const std::string& path, std::string_view key) {
  const std::string text = is_file(path) ? read_file(path) : "";
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key)) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return {};
}

class Device final : public runtime::Device {
 public:
  using runtime::Device::Device;

  std::shared_ptr<runtime::Runtime> open(void* /*native*/) override { return std::make_shared<Runtime>(); }

  runtime::Link link_to(const runtime::Device& /*other*/) const override {
    return {.accessible = true, .free = true, .atomics = true};
  }

  uint64_t free_memory_bytes() const override {
    const std::string available = proc_value("/proc/meminfo", "MemAvailable");
    const auto kilobytes = parse_number(split(available, ' ')[0]);
    return kilobytes ? *kilobytes * 1024 : bytes_of_pages(_SC_AVPHYS_PAGES);
  }
};

runtime::DeviceInfo describe_target(const std::string& target) {
  if (target != "host") fail(CP_RESULT_ERROR_NOT_FOUND, "its one target is host");
  return {.adapter = "host", .target = target, .type = CP_DEVICE_TYPE_CPU, .toolchain = &cpu::toolchain()};
}

uint64_t device_count() {
  const std::string setting = environment("CP_HOST_DEVICES");
  const uint64_t count = trim(setting).empty() ? 1 : parse_number(trim(setting)).value_or(0);
  if (count == 0 || count > most_devices) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "CP_HOST_DEVICES is '", setting, "'; expected a number from 1 to ",
         most_devices);
  }
  return count;
}

std::vector<std::unique_ptr<runtime::Device>> list_devices(bool /*named*/) {
  runtime::DeviceInfo info = describe_target("host");
  info.features |= features;
  info.remote_policies = ~cp_access_flags_t{0};  // The devices have the same memory and the same caches.
  info.name = proc_value("/proc/cpuinfo", "model name");
  if (info.name.empty()) info.name = "CPU";
  const long last_cache = std::max({sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE), 0L});
  info.limits = {.compute_units = Pool::width(),
                 .block_threads = cpu::max_block_threads,
                 .block = {cpu::max_block_threads, cpu::max_block_threads, cpu::max_block_threads},
                 .grid = {INT32_MAX, UINT16_MAX, UINT16_MAX},
                 .shared_bytes = cpu::max_shared_bytes,
                 .memory_bytes = bytes_of_pages(_SC_PHYS_PAGES),
                 .shared_cache_bytes = static_cast<uint64_t>(last_cache)};
  const std::string megahertz = proc_value("/proc/cpuinfo", "cpu MHz");
  info.hardware.clock_khz = parse_number(split(megahertz, '.')[0]).value_or(0) * 1000;
  std::vector<std::unique_ptr<runtime::Device>> devices;
  for (const uint64_t count = device_count(); info.index < count; ++info.index)
    devices.push_back(std::make_unique<Device>(info));
  return devices;
}

}  // namespace
}  // namespace cp::host

cp_result_t cpAdapterInit(const cp_loader_interface_t* loader, const cp_adapter_interface_t** adapter) {
  return cp::runtime::init_adapter({cp::host::features, cp::host::list_devices, cp::host::describe_target},
                                   loader, adapter);
}
