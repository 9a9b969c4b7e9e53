#include "opencl/device.hpp"

#include <unistd.h>

#include <algorithm>

#include "opencl/runtime.hpp"
#include "opencl/toolchain.hpp"
#include "targets/intel/ocloc.hpp"
#include "targets/intel/target.hpp"
#include "targets/intel/toolchain.hpp"

namespace cp::opencl {
namespace {

constexpr Features always =
    bit(CP_FEATURE_EXECUTION, CP_FEATURE_DEVICE_LISTS, CP_FEATURE_LINKING, CP_FEATURE_REFLECTION,
        CP_FEATURE_TRANSFER_2D, CP_FEATURE_EVENT_TIMING, CP_FEATURE_HOST_FUNCTIONS, CP_FEATURE_OCCUPANCY,
        CP_FEATURE_NATIVE_HANDLES, CP_FEATURE_LOCAL_ARGUMENTS, CP_FEATURE_GLOBAL_OFFSET);
constexpr Features with_system_memory = bit(CP_FEATURE_PAGEABLE_ACCESS, CP_FEATURE_HOST_REGISTRATION);
constexpr Features with_variables = bit(CP_FEATURE_VARIABLES, CP_FEATURE_VARIABLE_IMPORT);

std::string device_text(cl_device_id device, cl_device_info name) {
  return std::string(trim(query_text(api.clGetDeviceInfo, device, name)));
}

bool has_usm_kind(cl_device_id device, cl_device_info kind) {
  return device_info<cl_bitfield>(device, kind) & CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
}

bool takes_usm(cl_device_id device) {
  return device_text(device, CL_DEVICE_EXTENSIONS).find("cl_intel_unified_shared_memory") !=
             std::string::npos &&
         has_usm_kind(device, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL);
}

cl_bitfield svm_of(cl_device_id device) {
  return device_info<cl_bitfield>(device, CL_DEVICE_SVM_CAPABILITIES);
}

bool takes_spirv(cl_device_id device) {
  return device_text(device, CL_DEVICE_IL_VERSION).find("SPIR-V") != std::string::npos;
}

cp_device_type_t type_of(cl_device_id device) {
  const auto type = device_info<cl_device_type>(device, CL_DEVICE_TYPE);
  if (type & CL_DEVICE_TYPE_GPU) return CP_DEVICE_TYPE_GPU;
  return type & CL_DEVICE_TYPE_CPU ? CP_DEVICE_TYPE_CPU : CP_DEVICE_TYPE_OTHER;
}

Features features_of(const Platform& platform, cl_device_id device) {
  const bool usm = platform.has_usm();
  const bool fine = svm_of(device) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  const bool pinned = usm ? has_usm_kind(device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL) : fine;
  const bool managed =
      usm ? has_usm_kind(device, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL) : fine;
  const bool system = (svm_of(device) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) ||
                      (usm && has_usm_kind(device, CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL));
  // A copy must be able to take a variable's address, which plain OpenCL does not promise.
  const bool variables = takes_spirv(device) &&
                         device_info<size_t>(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) > 0 &&
                         (type_of(device) == CP_DEVICE_TYPE_CPU || (usm && platform.find_variable()));
  Features features = always;
  if (takes_spirv(device)) features |= bit(CP_FEATURE_SPECIALIZATION);
  if (pinned) features |= bit(CP_FEATURE_PINNED_MEMORY);
  if (managed) features |= bit(CP_FEATURE_MANAGED_MEMORY);
  if (system) features |= with_system_memory;
  if (variables) features |= with_variables;
  if (variables && managed) features |= bit(CP_FEATURE_MANAGED_VARIABLES);
  if (variables && system) features |= bit(CP_FEATURE_HOST_VARIABLES);
  return features;
}

runtime::Limits limits_of(cl_device_id device) {
  const auto narrow = [](uint64_t value) {
    return static_cast<uint32_t>(std::min<uint64_t>(value, INT32_MAX));
  };
  std::vector<size_t> block = query_list<size_t>(api.clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  block.resize(3, 1);
  const size_t multiple = device_info<size_t>(device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  return {.compute_units = device_info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
          .warp_size = type_of(device) == CP_DEVICE_TYPE_CPU ? 1 : narrow(std::max<size_t>(multiple, 1)),
          .block_threads = narrow(device_info<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
          .block = {narrow(block[0]), narrow(block[1]), narrow(block[2])},
          .grid = {INT32_MAX, INT32_MAX, INT32_MAX},
          .shared_bytes = narrow(device_info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE)),
          .memory_bytes = device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
          .shared_cache_bytes = device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)};
}

// Level Zero's name for an Intel GPU. Empty for any other device.
std::string intel_target_of(cl_device_id device) {
  if (!is_intel_gpu(device)) return "";
  const auto pci_id = device_info<cl_uint>(device, CL_DEVICE_ID_INTEL);
  return pci_id ? intel::target_of(pci_id) : "";
}

// A binary is good for one device and one version of its driver, so the target names both.
std::string target_of(const runtime::DeviceInfo& info) {
  std::string target;
  for (const char c : lower_case(cat(info.name, ' ', info.driver))) {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '.') {
      target += c;
    } else if (!target.empty() && !target.ends_with('-')) {
      target += '-';
    }
  }
  return target;
}

std::string describe_driver(cl_device_id id, const Version& version) {
  if (device_text(id, CL_DEVICE_VERSION).find("PoCL") != std::string::npos)
    return describe_software("PoCL", version, {{7, 1}, {7, 1}});
  if (is_intel_gpu(id)) return describe_software("Intel's OpenCL for GPUs", version, {{22, 43}, {26, 27}});
  const std::string vendor = device_text(id, CL_DEVICE_VENDOR);
  return vendor.starts_with("Intel") && type_of(id) == CP_DEVICE_TYPE_CPU
             ? describe_software("Intel's OpenCL for CPUs", version, {{2026}, {2026}})
             : describe_software("OpenCL of " + vendor, version, {});
}

}  // namespace

std::string why_unusable(cl_device_id device) {
  if (!svm_of(device) && !takes_usm(device))
    return "it has neither shared virtual memory (SVM) nor unified shared memory (USM), and libcp needs "
           "pointers";
  if (device_info<cl_uint>(device, CL_DEVICE_ADDRESS_BITS) != 64) return "its pointers do not have 64 bits";
  return device_info<cl_bool>(device, CL_DEVICE_AVAILABLE) ? "" : "its driver says that it is not available";
}

Features possible_features() {
  return always | with_system_memory | with_variables |
         bit(CP_FEATURE_SPECIALIZATION, CP_FEATURE_PINNED_MEMORY, CP_FEATURE_MANAGED_MEMORY,
             CP_FEATURE_MANAGED_VARIABLES, CP_FEATURE_HOST_VARIABLES);
}

Platform::Platform(cl_platform_id id, std::vector<cl_device_id> devices)
    : id_(id),
      devices_(std::move(devices)),
      usm_(std::ranges::all_of(devices_, takes_usm) ? Usm::of(id) : std::nullopt),
      find_variable_(reinterpret_cast<FindVariable>(
          usm_ ? api.clGetExtensionFunctionAddressForPlatform(id, "clGetDeviceGlobalVariablePointerINTEL")
               : nullptr)) {}

std::shared_ptr<Heap> Platform::heap(cl_context native) {
  const std::scoped_lock lock(mutex_);
  if (native && (!heap_ || native != heap_->context())) {
    check(api.clRetainContext(native), "retaining the context");
    return std::make_shared<Heap>(Owned<cl_context>(native), usm_);
  }
  if (!heap_) {
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                reinterpret_cast<cl_context_properties>(id_), 0};
    heap_ = std::make_shared<Heap>(create("creating a context", api.clCreateContext, properties,
                                          devices_.size(), devices_.data(), nullptr, nullptr),
                                   usm_);
  }
  return heap_;
}

std::unique_ptr<Device> Device::make(const std::shared_ptr<Platform>& platform, cl_device_id id,
                                     uint32_t index) {
  const bool spirv = takes_spirv(id);
  runtime::DeviceInfo info{.adapter = "opencl",
                           .type = type_of(id),
                           .features = features_of(*platform, id),
                           .name = device_text(id, CL_DEVICE_NAME),
                           .driver = device_text(id, CL_DRIVER_VERSION),
                           .index = index,
                           .limits = limits_of(id)};
  info.hardware = {.clock_khz = device_info<cl_uint>(id, CL_DEVICE_MAX_CLOCK_FREQUENCY) * 1000,
                   .error_correction = device_info<cl_bool>(id, CL_DEVICE_ERROR_CORRECTION_SUPPORT) != 0};
  info.driver_line = describe_driver(id, first_version(info.driver));
  const std::string intel_target = intel_target_of(id);
  if (!intel_target.empty() && spirv && intel::has_ocloc()) {  // Its output shows what became of a policy.
    info.target = intel_target;
    info.toolchain = &intel::toolchain();
    info.features |= runtime::build_features;
    return std::make_unique<Device>(std::move(info), platform, id, nullptr);
  }
  info.target = target_of(info);
  auto toolchain = make_toolchain(*platform, id, spirv, intel_target);
  info.toolchain = toolchain.get();
  return std::make_unique<Device>(std::move(info), platform, id, std::move(toolchain));
}

Device::Device(runtime::DeviceInfo info, std::shared_ptr<Platform> platform, cl_device_id id,
               std::unique_ptr<build::Toolchain> toolchain)
    : runtime::Device(std::move(info)),
      platform_(std::move(platform)),
      id_(id),
      // Intel's driver accepts any offset, and gives the kernel its low 32 bits.
      largest_offset_(is_intel_gpu(id) ? UINT32_MAX : UINT64_MAX),
      toolchain_(std::move(toolchain)) {
  platform_->listed[id] = this;
}

std::shared_ptr<runtime::Runtime> Device::open(void* native) {
  auto* const context = static_cast<cl_context>(native);
  if (context &&
      !std::ranges::count(query_list<cl_device_id>(api.clGetContextInfo, context, CL_CONTEXT_DEVICES), id_))
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the cl_context does not have ", label());
  return std::make_shared<Runtime>(*this, platform_->heap(context));
}

void Device::require_peer(const runtime::Device& other) const {
  if (static_cast<const Device&>(other).platform_ == platform_) return;
  fail(
      CP_RESULT_ERROR_UNSUPPORTED, other.label(), " and ", label(),
      " are of different OpenCL platforms, which share neither memory nor events; give each its own context");
}

// USM gives device memory to its own device, and has no query for peers. SVM is of the whole context, but is
// coarse-grained here: consistent only between commands.
runtime::Link Device::link_to(const runtime::Device& other) const {
  if (static_cast<const Device&>(other).platform_ != platform_) return {};
  const auto is_host = [](const runtime::Device& device) {
    return device.info().type == CP_DEVICE_TYPE_CPU && device.has(CP_FEATURE_PAGEABLE_ACCESS);
  };
  const bool same_memory = is_host(*this) && is_host(other);
  const bool reached = same_memory || !platform_->has_usm();
  return {.accessible = reached, .free = reached, .atomics = same_memory};
}

// OpenCL has no count of free memory, so this knows only what libcp took.
uint64_t Device::free_memory_bytes() const {
  const uint64_t total = info().limits.memory_bytes;
  const uint64_t left = total - std::min(total, platform_->heap()->bytes_on(id_));
  if (info().type != CP_DEVICE_TYPE_CPU) return left;
  return std::min(left, static_cast<uint64_t>(sysconf(_SC_AVPHYS_PAGES)) * sysconf(_SC_PAGESIZE));
}

}  // namespace cp::opencl
