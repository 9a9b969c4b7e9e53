// The level_zero adapter's entry point and devices.
#include <algorithm>
#include <cstring>
#include <deque>

#include "level_zero/runtime.hpp"
#include "support/files.hpp"
#include "targets/intel/target.hpp"
#include "targets/intel/toolchain.hpp"

namespace cp::level_zero {
namespace {

constexpr uint32_t intel = 0x8086;

constexpr Features always =
    bit(CP_FEATURE_EXECUTION, CP_FEATURE_VARIABLES, CP_FEATURE_VARIABLE_IMPORT, CP_FEATURE_PINNED_MEMORY,
        CP_FEATURE_TRANSFER_2D, CP_FEATURE_EVENT_TIMING, CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_OCCUPANCY,
        CP_FEATURE_NATIVE_HANDLES, CP_FEATURE_SPECIALIZATION, CP_FEATURE_LOCAL_ARGUMENTS,
        CP_FEATURE_ALLOCATION_POLICIES, CP_FEATURE_QUEUE_PRIORITIES);
constexpr Features with_shared_memory =
    bit(CP_FEATURE_MANAGED_MEMORY, CP_FEATURE_MANAGED_VARIABLES, CP_FEATURE_MEMORY_ADVICE);
// Level Zero has no call that maps the caller's memory for kernels.
constexpr Features with_system_memory =
    bit(CP_FEATURE_PAGEABLE_ACCESS, CP_FEATURE_HOST_REGISTRATION, CP_FEATURE_HOST_VARIABLES);
constexpr Features possible =
    always | with_shared_memory | with_system_memory |
    bit(CP_FEATURE_COOPERATIVE_LAUNCH, CP_FEATURE_GLOBAL_OFFSET, CP_FEATURE_MEMORY_EXPORT);

runtime::DeviceInfo builder_for(const std::string& target) {
  return {.adapter = "level_zero", .target = target, .toolchain = &intel::toolchain()};
}

runtime::DeviceInfo describe_target(const std::string& target) {
  intel::require_offline_target(target);
  return builder_for(target);
}

bool hardware_shows() {
  const std::string folder = "/sys/class/drm/";
  return std::ranges::any_of(list_folder(folder), [&](const std::string& node) {
    const std::string vendor = folder + node + "/device/vendor";
    return node.starts_with("renderD") && is_file(vendor) && trim(read_file(vendor)) == hex(intel);
  });
}

template <class Properties, class Handle>
Properties properties_of(ze_result_t (*query)(Handle, Properties*), Handle handle, ze_structure_type_t type) {
  Properties properties{type};
  check(query(handle, &properties), "asking for properties");
  return properties;
}

bool has_extension(const Driver& driver, std::string_view name) {
  return std::ranges::any_of(list_of(ze_driver_extension_properties_t{}, "listing extensions",
                                     ze.DriverGetExtensionProperties, driver.handle),
                             [&](const auto& extension) { return extension.name == name; });
}

runtime::Limits limits_of(ze_device_handle_t handle, const ze_device_properties_t& device) {
  const auto compute =
      properties_of(ze.DeviceGetComputeProperties, handle, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
  runtime::Limits limits{.compute_units = std::max(1U, device.numSlices * device.numSubslicesPerSlice),
                         .warp_size = std::max(1U, std::ranges::max(compute.subGroupSizes)),
                         .block_threads = compute.maxTotalGroupSize,
                         .block = {compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ},
                         .grid = {compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ},
                         .shared_bytes = compute.maxSharedLocalMemory};
  limits.unit_threads = device.numEUsPerSubslice * device.numThreadsPerEU * limits.warp_size;
  for (const auto& memory : list_of(ze_device_memory_properties_t{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES},
                                    "listing memories", ze.DeviceGetMemoryProperties, handle))
    limits.memory_bytes += memory.totalSize;
  for (const auto& cache : list_of(ze_device_cache_properties_t{ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES},
                                   "listing caches", ze.DeviceGetCacheProperties, handle))
    limits.shared_cache_bytes = std::max<uint64_t>(limits.shared_cache_bytes, cache.cacheSize);
  return limits;
}

// Intel's later drivers still report cooperative kernels for the GPUs before Ponte Vecchio, whose execution
// units are 8 wide, but refuse such a launch of more than one block.
bool runs_one_block(const Driver& driver, const ze_device_properties_t& device) {
  return device.physicalEUSimdWidth == 8 && driver.version >= ZE_MAKE_VERSION(1, 6);
}

// Null unless it is an Intel GPU that runs kernels.
std::unique_ptr<Device> make_device(Driver& driver, ze_device_handle_t handle, uint32_t index) {
  // In this form the timer's resolution is in ticks a second, and so not rounded.
  const auto device = properties_of(ze.DeviceGetProperties, handle, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2);
  if (device.type != ZE_DEVICE_TYPE_GPU || device.vendorId != intel) return nullptr;
  const auto groups =
      list_of(ze_command_queue_group_properties_t{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES},
              "listing queue groups", ze.DeviceGetCommandQueueGroupProperties, handle);
  const auto group = std::ranges::find_if(
      groups, [](const auto& each) { return each.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE; });
  if (group == groups.end()) return nullptr;

  runtime::DeviceInfo info = builder_for(intel::target_of(device.deviceId));
  info.name.assign(device.name, strnlen(device.name, sizeof device.name));
  const uint32_t release =
      properties_of(ze.DriverGetProperties, driver.handle, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES).driverVersion;
  info.driver = cat("Level Zero ", ZE_MAJOR_VERSION(driver.version), '.', ZE_MINOR_VERSION(driver.version),
                    ", driver ", hex(release));
  // Intel's driver gives its build number in the low bits: 24595 is release 22.43, and 39122 is 26.27.
  info.driver_line = describe_software("Level Zero driver of build", {release & 0xFFFF}, {{24595}, {39122}});
  info.index = index;
  info.uuid.assign(std::begin(device.uuid.id), std::end(device.uuid.id));
  info.limits = limits_of(handle, device);
  info.hardware = {.clock_khz = device.coreClockRate * 1000,
                   .integrated = (device.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0,
                   .error_correction = (device.flags & ZE_DEVICE_PROPERTY_FLAG_ECC) != 0};
  info.allocation_policies = CP_ACCESS_BYPASS_L2;
  const auto access = properties_of(ze.DeviceGetMemoryAccessProperties, handle,
                                    ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES);
  info.features |= always;
  if (access.sharedSingleDeviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW)
    info.features |= with_shared_memory;
  if (access.sharedSystemAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW)
    info.features |= with_system_memory;
  if (group->flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS &&
      !runs_one_block(driver, device))
    info.features |= bit(CP_FEATURE_COOPERATIVE_LAUNCH);
  if (has_extension(driver, ZE_GLOBAL_OFFSET_EXP_NAME)) info.features |= bit(CP_FEATURE_GLOBAL_OFFSET);
  const auto external = properties_of(ze.DeviceGetExternalMemoryProperties, handle,
                                      ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES);
  if (external.memoryAllocationExportTypes & external.memoryAllocationImportTypes &
      ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF)
    info.features |= bit(CP_FEATURE_MEMORY_EXPORT);
  const Facts facts{static_cast<uint32_t>(group - groups.begin()),
                    group->maxMemoryFillPatternSize,
                    device.maxMemAllocSize,
                    std::max<uint64_t>(1, device.timerResolution),
                    std::clamp(device.kernelTimestampValidBits, 1U, 64U),
                    (device.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0,
                    (access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC) != 0,
                    (access.sharedSingleDeviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT) != 0,
                    device.numEUsPerSubslice * device.numThreadsPerEU};
  return std::make_unique<Device>(std::move(info), facts, driver, handle);
}

std::vector<std::unique_ptr<runtime::Device>> list_devices(bool named) {
  if (!named && !hardware_shows())
    fail(CP_RESULT_ERROR_NOT_FOUND, "no Intel GPU shows (no render node in /sys/class/drm is Intel's)");
  load_driver();
  const ze_result_t started = ze.Init(ZE_INIT_FLAG_GPU_ONLY);
  if (started == ZE_RESULT_ERROR_UNINITIALIZED)
    fail(CP_RESULT_ERROR_NOT_FOUND, "no Level Zero driver sees a GPU (ZE_RESULT_ERROR_UNINITIALIZED)");
  check(started, "zeInit");
  static auto& drivers = *new std::deque<Driver>;  // Never destroyed, like the devices.
  std::vector<std::unique_ptr<runtime::Device>> devices;
  for (ze_driver_handle_t handle : list_of(ze_driver_handle_t{}, "listing drivers", ze.DriverGet)) {
    Driver& driver = drivers.emplace_back();
    driver.handle = handle;
    check(ze.DriverGetApiVersion(handle, &driver.version), "asking for the driver's version");
    for (ze_device_handle_t each : list_of(ze_device_handle_t{}, "listing devices", ze.DeviceGet, handle)) {
      std::unique_ptr<Device> device = make_device(driver, each, devices.size());
      if (!device) continue;
      driver.devices.push_back(device.get());
      devices.push_back(std::move(device));
    }
  }
  if (devices.empty()) fail(CP_RESULT_ERROR_NOT_FOUND, "no Level Zero driver has an Intel GPU");
  return devices;
}

}  // namespace

ze_context_handle_t Driver::context() {
  once_.run([&] {
    const ze_context_desc_t desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    check(ze.ContextCreate(handle, &desc, &context_), "creating a context");
  });
  return context_;
}

// Only the host's memory serves several devices. It also loses nothing, so it is preferred to memory that
// commands move, unless kernels would have no atomics on it.
Placement Driver::placement() const {
  if (devices.size() > 1) return Placement::host;
  if (!devices[0]->moves_shared_memory_by_command()) return Placement::coherent;
  return devices[0]->facts().host_atomics ? Placement::host : Placement::moved_by_command;
}

void Device::require_peer(const runtime::Device& other) const {
  if (&static_cast<const Device&>(other).driver_ == &driver_) return;
  fail(CP_RESULT_ERROR_UNSUPPORTED, other.label(), " and ", label(),
       " are of different Level Zero drivers, which share neither memory nor events; give each its own "
       "context");
}

std::shared_ptr<runtime::Runtime> Device::open(void* native) {
  return std::make_shared<Runtime>(*this,
                                   native ? static_cast<ze_context_handle_t>(native) : driver_.context());
}

uint64_t Device::free_memory_bytes() const {
  return info().limits.memory_bytes - std::min<uint64_t>(info().limits.memory_bytes, allocated_bytes);
}

}  // namespace cp::level_zero

cp_result_t cpAdapterInit(const cp_loader_interface_t* loader, const cp_adapter_interface_t** adapter) {
  using namespace cp::level_zero;
  return cp::runtime::init_adapter({possible, list_devices, describe_target}, loader, adapter);
}
