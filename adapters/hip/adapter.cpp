// The hip adapter's entry point and devices.
#include "runtime/adapter.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstring>

#include "driver.hpp"
#include "targets/amd/helper_client.hpp"
#include "targets/amd/rocm.hpp"
#include "targets/amd/target.hpp"
#include "targets/amd/toolchain.hpp"

namespace cp::gpu {
namespace {

constexpr Features managed = bit(CP_FEATURE_MANAGED_MEMORY, CP_FEATURE_MANAGED_VARIABLES);
constexpr Features always = common_features | bit(CP_FEATURE_HOST_VARIABLES);
constexpr Features sometimes =
    managed | bit(CP_FEATURE_MEMORY_ADVICE, CP_FEATURE_PAGEABLE_ACCESS, CP_FEATURE_COOPERATIVE_LAUNCH,
                  CP_FEATURE_HOST_REGISTRATION, CP_FEATURE_ALLOCATION_POLICIES);

runtime::DeviceInfo describe_target(const std::string& target) {
  return {.adapter = "hip", .target = amd::known_target(target), .toolchain = &amd::toolchain()};
}

// HIP's attribute for this only tells an integrated GPU from a card.
bool registers_in_place(int device) {
  const Current current(device);
  std::vector<char> sample(64);
  // Any other failure says nothing about the device, so it must not take the feature away.
  const auto refused = [](Result result, const char* action) {
    if (result == hip::invalid_value || result == hip::not_supported) return true;
    check(result, action);
    return false;
  };
  if (refused(api.host_register(sample.data(), sample.size(), host_register_flags),
              "registering host memory"))
    return false;
  void* alias = nullptr;
  const Result mapped = api.host_alias(&alias, sample.data(), 0);
  check(api.host_unregister(sample.data()), "unregistering host memory");
  return !refused(mapped, "mapping host memory") && alias == sample.data();
}

template <size_t size>
std::string text_of(const char (&field)[size]) {
  return {field, strnlen(field, size)};
}

runtime::DeviceInfo describe_device(int device) {
  const auto get = [&](int attribute) {
    int value = 0;
    check(api.device_attribute(&value, attribute, device), "asking about a device");
    return static_cast<uint32_t>(value);
  };
  hip::Properties properties{};
  hip::Uuid uuid{};
  int version = 0;
  size_t memory = 0;
  check(api.device_properties(&properties, device), "asking for a device's properties");
  check(api.device_uuid(&uuid, device), "asking for a device's uuid");
  check(api.runtime_version(&version), "asking for the runtime's version");
  check(api.device_total_memory(&memory, device), "asking for a device's memory");

  const std::string gpu = amd::target_in(text_of(properties.architecture));
  runtime::DeviceInfo info{
      .adapter = "hip", .target = amd::processor_of(gpu), .toolchain = &amd::toolchain(gpu)};
  info.index = device;
  info.uuid.assign(uuid.bytes, sizeof uuid.bytes);
  info.name = text_of(properties.name);
  info.driver = cat("HIP ", version / 10'000'000, '.', version / 100'000 % 100);
  info.driver_line = describe_software("HIP", first_version(info.driver), {{6, 3}, {7, 2}});
  info.features |= always;
  if (get(hip::managed_memory)) info.features |= managed;
  if (get(hip::concurrent_managed_access)) info.features |= bit(CP_FEATURE_MEMORY_ADVICE);
  if (get(hip::pageable_access)) info.features |= bit(CP_FEATURE_PAGEABLE_ACCESS);
  if (get(hip::cooperative_launch)) info.features |= bit(CP_FEATURE_COOPERATIVE_LAUNCH);
  if (registers_in_place(device)) info.features |= bit(CP_FEATURE_HOST_REGISTRATION);
  // Uncached memory comes from the fine-grained pool.
  if (get(hip::fine_grained_memory)) {
    info.features |= bit(CP_FEATURE_ALLOCATION_POLICIES);
    info.allocation_policies = CP_ACCESS_BYPASS_L2;
  }
  info.limits = {.compute_units = get(hip::compute_units),
                 .warp_size = get(hip::warp_size),
                 .block_threads = get(hip::max_block_threads),
                 .block = {get(hip::max_block_x), get(hip::max_block_y), get(hip::max_block_z)},
                 .grid = {get(hip::max_grid_x), get(hip::max_grid_y), get(hip::max_grid_z)},
                 .shared_bytes = get(hip::max_shared_bytes),
                 .memory_bytes = memory,
                 .shared_cache_bytes = get(hip::l2_bytes),
                 .unit_threads = get(hip::unit_threads),
                 .unit_registers = get(hip::block_registers)};
  info.hardware = {.clock_khz = get(hip::clock_khz),
                   .memory_clock_khz = get(hip::memory_clock_khz),
                   .memory_bus_bits = get(hip::memory_bus_bits),
                   .pci = {get(hip::pci_domain), get(hip::pci_bus), get(hip::pci_slot)},
                   .integrated = get(hip::integrated) != 0,
                   .error_correction = get(hip::error_correction) != 0};
  return info;
}

// An application that uses HIP itself must share its runtime with libcp, or neither knows the other's memory.
std::string runtime_library() {
  for (const char* name : {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"}) {
    if (dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) return name;
  }
  std::string path = amd::rocm().runtime.path();
  // The runtime brings an LLVM that can abort the process beside another, so where it has little hope of a
  // device it is tried outside first.
  if (std::string log; access("/dev/kfd", F_OK) != 0) compile::run({"hip-probe", "any", {path}}, log);
  return path;
}

std::vector<std::unique_ptr<runtime::Device>> list_devices(bool named) {
  if (!named && access("/dev/kfd", F_OK) != 0)
    fail(CP_RESULT_ERROR_NOT_FOUND, "no AMD hardware shows (there is no /dev/kfd)");
  load_driver(runtime_library());
  const Result started = api.init(0);
  if (started == hip::no_device || started == hip::invalid_device) {
    fail(CP_RESULT_ERROR_NOT_FOUND, "the runtime sees no device (", api.error_name(started), ", ", started,
         ')', access("/dev/kfd", R_OK | W_OK) != 0 ? "; this user cannot open /dev/kfd" : "");
  }
  check(started, "hipInit");
  const OwnErrors errors;
  int count = 0;
  check(api.device_count(&count), "counting devices");
  std::vector<std::unique_ptr<runtime::Device>> devices(count);
  for (int device = 0; device < count; ++device)
    devices[device] = std::make_unique<Device>(describe_device(device), device);
  Device::publish(devices);
  return devices;
}

}  // namespace
}  // namespace cp::gpu

cp_result_t cpAdapterInit(const cp_loader_interface_t* loader, const cp_adapter_interface_t** adapter) {
  using namespace cp::gpu;
  return cp::runtime::init_adapter({always | sometimes, list_devices, describe_target}, loader, adapter);
}
