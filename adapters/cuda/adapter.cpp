// The cuda adapter's entry point and devices.
#include "runtime/adapter.hpp"

#include <unistd.h>

#include "driver.hpp"
#include "targets/nvidia/target.hpp"
#include "targets/nvidia/toolchain.hpp"

namespace cp::gpu {
namespace {

constexpr std::array by_attribute = {
    std::pair{CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY,
              bit(CP_FEATURE_MANAGED_MEMORY, CP_FEATURE_MANAGED_VARIABLES)},
    std::pair{CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, bit(CP_FEATURE_MEMORY_ADVICE)},
    std::pair{CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
              bit(CP_FEATURE_PAGEABLE_ACCESS, CP_FEATURE_HOST_VARIABLES)},
    std::pair{CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
              bit(CP_FEATURE_HOST_REGISTRATION, CP_FEATURE_HOST_VARIABLES)},
    std::pair{CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, bit(CP_FEATURE_COOPERATIVE_LAUNCH)},
    std::pair{CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH,
              bit(CP_FEATURE_CLUSTER_LAUNCH, CP_FEATURE_DEPENDENT_LAUNCH)},
    std::pair{CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, bit(CP_FEATURE_L2_WINDOW)}};

constexpr Features possible_features() {
  Features features = common_features;
  for (const auto& [attribute, given] : by_attribute) features |= given;
  return features;
}

runtime::DeviceInfo builder_for(const std::string& target, const Version& driver = {}) {
  return {.adapter = "cuda", .target = target, .toolchain = &nvidia::toolchain(driver)};
}

runtime::DeviceInfo describe_target(const std::string& target) {
  nvidia::require_known_target(target);
  return builder_for(target);
}

runtime::DeviceInfo describe_device(CUdevice device, uint32_t index) {
  const auto get = [&](CUdevice_attribute attribute) {
    return static_cast<uint32_t>(attribute_of(device, attribute));
  };
  int version = 0;
  check(api.driver_version(&version), "asking for the driver's version");
  const Version driver{version / 1000U, version % 1000U / 10};
  runtime::DeviceInfo info = builder_for(cat("sm_", get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                             get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
                                         driver);
  info.index = index;
  info.features |= common_features;
  for (const auto& [attribute, given] : by_attribute) info.features |= get(attribute) ? given : 0;

  std::array<char, 256> name{};
  size_t memory = 0;
  check(api.device_name(name.data(), name.size() - 1, device), "asking for a device's name");
  check(api.device_memory(&memory, device), "asking for a device's memory");
  CUuuid uuid{};
  check(api.device_uuid(&uuid, device), "asking for a device's uuid");
  info.uuid.assign(uuid.bytes, sizeof uuid.bytes);
  info.name = name.data();
  info.driver = "CUDA " + join(driver, ".");
  info.driver_line = describe_software("driver of CUDA", driver, {{13, 0}, {13, 0}});
  info.limits = {.compute_units = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                 .warp_size = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
                 .block_threads = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                 .block = {get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                           get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
                 .grid = {get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                          get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
                 .shared_bytes = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                 .memory_bytes = memory,
                 .shared_cache_bytes = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
                 .l2_window_bytes = info.features & bit(CP_FEATURE_L2_WINDOW)
                                        ? get(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE)
                                        : 0,
                 .kept_bytes = get(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE),
                 .unit_threads = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                 .unit_blocks = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                 .unit_shared_bytes = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
                 .unit_registers = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR)};
  info.hardware = {.clock_khz = get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
                   .memory_clock_khz = get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
                   .memory_bus_bits = get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
                   .pci = {get(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID), get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                           get(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)},
                   .integrated = get(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
                   .error_correction = get(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0};
  return info;
}

std::vector<std::unique_ptr<runtime::Device>> list_devices(bool named) {
  // /dev/dxg is the GPU under WSL, and /dev/nvmap that of a Jetson.
  if (!named && access("/dev/nvidiactl", F_OK) != 0 && access("/dev/dxg", F_OK) != 0 &&
      access("/dev/nvmap", F_OK) != 0) {
    fail(CP_RESULT_ERROR_NOT_FOUND, "no NVIDIA hardware shows (there is no /dev/nvidiactl)");
  }
  load_driver();
  const Result started = api.init(0);
  if (started == CUDA_ERROR_NO_DEVICE)
    fail(CP_RESULT_ERROR_NOT_FOUND, "the driver sees no device (CUDA_ERROR_NO_DEVICE, 100)");
  check(started, "cuInit");
  int count = 0;
  check(api.device_count(&count), "counting devices");
  std::vector<std::unique_ptr<runtime::Device>> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice handle = 0;
    check(api.device_get(&handle, ordinal), "getting a device");
    devices.push_back(std::make_unique<Device>(describe_device(handle, ordinal), handle));
  }
  Device::publish(devices);
  return devices;
}

}  // namespace
}  // namespace cp::gpu

cp_result_t cpAdapterInit(const cp_loader_interface_t* loader, const cp_adapter_interface_t** adapter) {
  using namespace cp::gpu;
  return cp::runtime::init_adapter({possible_features(), list_devices, describe_target}, loader, adapter);
}
