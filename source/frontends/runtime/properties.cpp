#include "frontends/runtime/properties.hpp"

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include "frontends/runtime/module.hpp"
#include "frontends/runtime/nvidia_driver.hpp"

namespace cp::runtime_api {
namespace {

// The layout of CUDA 13, for nvcc's objects.
struct Properties13 {
#define __CP(name) cuda##name
#define __CP_UNTIL_12(name)
#include <cp_api/property_fields.h>
#undef __CP
#undef __CP_UNTIL_12
};

// sm_90 is 9.0 and gfx942 is 9.4. Code for any other device is compiled with __CUDA_ARCH__ 800.
std::pair<int, int> capability_of(const Device& device) {
  const std::string_view target = device.target();
  if (target.starts_with("sm_")) {
    const int number = std::atoi(target.data() + 3);
    return {number / 10, number % 10};
  }
  const std::string_view processor = target.substr(0, target.find(':'));
  if (!device.is_of("hip") || !processor.starts_with("gfx") || processor.size() < 6) return {8, 0};
  return {std::atoi(std::string(processor.substr(3, processor.size() - 5)).c_str()),
          processor.end()[-2] - '0'};
}

// The runtime's attributes have the driver's numbers.
std::optional<int> ask_nvidia(const Device& device, int attribute) {
  if (!device.is_of("cuda")) return {};
  int value = 0;
  const auto handle = static_cast<int>(fetch<uint64_t>(cpDeviceGetNative, device.get()));
  try {
    NvidiaDriver::call("cuDeviceGetAttribute", &value, attribute, handle);
  } catch (const Failure&) {
    return {};
  }
  return value;
}

cudaDeviceProp describe(const Device& device) {
  const auto number = [&](cp_device_property_t which) {
    return static_cast<int>(std::min<uint64_t>(device.property_or_zero(which), INT_MAX));
  };
  // Programs divide by these, so one that the driver does not tell gets a plausible value.
  const auto known_or = [&](cp_device_property_t which, int usual) {
    return number(which) ? number(which) : usual;
  };
  const bool is_cpu = device.property(CP_DEVICE_PROPERTY_TYPE) == CP_DEVICE_TYPE_CPU;
  cudaDeviceProp made{};
  std::snprintf(made.name, sizeof made.name, "%s", device.name());
  std::tie(made.major, made.minor) = capability_of(device);
  made.multiProcessorCount = number(CP_DEVICE_PROPERTY_COMPUTE_UNITS);
  // Code from cpcc has warps of 32 on every device.
  made.warpSize = has_code_from(Embedded::Maker::hipcc) ? number(CP_DEVICE_PROPERTY_WARP_SIZE) : 32;
  made.maxThreadsPerBlock = std::min(number(CP_DEVICE_PROPERTY_MAX_BLOCK_THREADS), 1024);
  for (int i = 0; i < 3; ++i) {
    const auto along = [&](cp_device_property_t x) {
      return number(static_cast<cp_device_property_t>(x + i));
    };
    made.maxThreadsDim[i] = std::min(along(CP_DEVICE_PROPERTY_MAX_BLOCK_X), made.maxThreadsPerBlock);
    made.maxGridSize[i] = along(CP_DEVICE_PROPERTY_MAX_GRID_X);
  }
  made.maxThreadsPerMultiProcessor =
      is_cpu ? made.maxThreadsPerBlock
             : std::max(number(CP_DEVICE_PROPERTY_UNIT_THREADS), made.maxThreadsPerBlock);
  made.maxBlocksPerMultiProcessor =
      known_or(CP_DEVICE_PROPERTY_UNIT_BLOCKS, std::max(made.maxThreadsPerMultiProcessor / made.warpSize, 1));
  made.clockRate = known_or(CP_DEVICE_PROPERTY_CLOCK_KHZ, 1'000'000);
  made.memoryClockRate = known_or(CP_DEVICE_PROPERTY_MEMORY_CLOCK_KHZ, 1'000'000);
  made.memoryBusWidth = known_or(CP_DEVICE_PROPERTY_MEMORY_BUS_BITS, 64);
  const uint64_t pci = device.property_or_zero(CP_DEVICE_PROPERTY_PCI_ADDRESS);
  made.pciDomainID = static_cast<int>(pci >> 16);
  made.pciBusID = static_cast<int>(pci >> 8 & 0xff);
  made.pciDeviceID = static_cast<int>(pci & 0xff);
  const char* uuid = "";
  cpDeviceGetString(device.get(), CP_DEVICE_STRING_UUID, &uuid);
  for (size_t i = 0; i < std::min(std::strlen(uuid) / 2, sizeof made.uuid); ++i)
    made.uuid.bytes[i] = static_cast<char>(std::stoi(std::string(uuid + 2 * i, 2), nullptr, 16));

  made.totalGlobalMem = device.property(CP_DEVICE_PROPERTY_MEMORY_BYTES);
  made.totalConstMem = 64 << 10;
  made.sharedMemPerBlockOptin = number(CP_DEVICE_PROPERTY_MAX_SHARED_BYTES);
  made.sharedMemPerMultiprocessor =
      known_or(CP_DEVICE_PROPERTY_UNIT_SHARED_BYTES, static_cast<int>(made.sharedMemPerBlockOptin));
  made.reservedSharedMemPerBlock = made.sharedMemPerMultiprocessor - made.sharedMemPerBlockOptin;
  made.sharedMemPerBlock = made.sharedMemPerBlockOptin;
  if (!device.is_of("hip")) made.sharedMemPerBlock = std::min<size_t>(made.sharedMemPerBlock, 48 << 10);
  made.regsPerBlock = made.regsPerMultiprocessor = known_or(CP_DEVICE_PROPERTY_UNIT_REGISTERS, 64 << 10);
  made.persistingL2CacheMaxSize = number(CP_DEVICE_PROPERTY_MAX_KEPT_BYTES);
  made.l2CacheSize = number(CP_DEVICE_PROPERTY_SHARED_CACHE_BYTES);
  made.accessPolicyMaxWindowSize = number(CP_DEVICE_PROPERTY_MAX_L2_WINDOW_BYTES);
  made.memPitch = INT_MAX;
  made.textureAlignment = made.surfaceAlignment = 256;
  made.texturePitchAlignment = 32;

  made.integrated = number(CP_DEVICE_PROPERTY_INTEGRATED);
  made.ECCEnabled = number(CP_DEVICE_PROPERTY_ERROR_CORRECTION);
  made.streamPrioritiesSupported = device.has(CP_FEATURE_QUEUE_PRIORITIES);
  made.unifiedAddressing = made.concurrentKernels = made.deviceOverlap = made.asyncEngineCount = 1;
  made.globalL1CacheSupported = made.localL1CacheSupported = 1;
  made.singleToDoublePrecisionPerfRatio = 2;
  made.canMapHostMemory = device.has(CP_FEATURE_PINNED_MEMORY);
  made.hostRegisterSupported = device.has(CP_FEATURE_HOST_REGISTRATION);
  made.canUseHostPointerForRegisteredMem = made.hostRegisterSupported;
  made.managedMemory = device.has(CP_FEATURE_MANAGED_MEMORY);
  made.concurrentManagedAccess = device.has(CP_FEATURE_MEMORY_ADVICE) || (is_cpu && made.managedMemory);
  made.pageableMemoryAccess = device.has(CP_FEATURE_PAGEABLE_ACCESS);
  made.hostNativeAtomicSupported = made.directManagedMemAccessFromHost = is_cpu;
  made.pageableMemoryAccessUsesHostPageTables = is_cpu && made.pageableMemoryAccess;
  made.memoryPoolsSupported = device.has(CP_FEATURE_MEMORY_POOLS);
  made.cooperativeLaunch = device.has(CP_FEATURE_COOPERATIVE_LAUNCH);
  made.clusterLaunch = device.has(CP_FEATURE_CLUSTER_LAUNCH);
#define __CP_CUDA_ATTRIBUTE(name, number, field)                         \
  if (std::string_view(#name).find("Texture") != std::string_view::npos) \
    made.field = ask_nvidia(device, number).value_or(made.field);
#define __CP_HIP_ATTRIBUTE(name, number, field)
#include <cp_api/attributes.h>
  return made;
}

}  // namespace

const cudaDeviceProp& properties_of(const Device& device) {
  struct Known {
    std::mutex mutex;
    std::map<int, cudaDeviceProp> by_device;
  };
  Known& known = global<Known>();
  const std::scoped_lock lock(known.mutex);
  if (!known.by_device.contains(device.number)) known.by_device.emplace(device.number, describe(device));
  return known.by_device[device.number];
}

}  // namespace cp::runtime_api

using namespace cp::runtime_api;

// The header gives this CUDA 12's symbol, cudaGetDeviceProperties_v2.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return answer([&] { at(properties) = properties_of(device_numbered(device)); });
}

CP_EXPORT cudaError_t get_properties_13(Properties13* properties,
                                        int device) __asm__("cudaGetDeviceProperties");

cudaError_t get_properties_13(Properties13* properties, int device) {
  return answer([&] {
    const cudaDeviceProp& known = properties_of(device_numbered(device));
    Properties13& given = at(properties) = {};
    std::memcpy(given.name, known.name, sizeof given.name);
    given.uuid = known.uuid;
    given.totalGlobalMem = known.totalGlobalMem;
    // Every other field that is not zero is an attribute too.
    const auto copy = [&](auto field) {
      if constexpr (requires { field(given); }) field(given) = field(known);
    };
#define __CP_CUDA_ATTRIBUTE(name, value, field) \
  copy([](auto& of) -> decltype((of.field)) { return of.field; });
#define __CP_HIP_ATTRIBUTE(name, value, field)
#include <cp_api/attributes.h>
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return answer([&] {
    const cudaDeviceProp& known = properties_of(device_numbered(device));
#define __CP_CUDA_ATTRIBUTE(name, number, field) \
  if (attribute == (number)) return void(at(value) = static_cast<int>(known.field));
#define __CP_HIP_ATTRIBUTE(name, number, field)
#include <cp_api/attributes.h>
    refuse(cudaErrorInvalidValue, cp::cat("a device's attribute ", attribute, " is not known"));
  });
}

// The first device with at least the wanted compute capability, or else the one with the highest. CUDA 12
// and 13 give it one symbol, so it may read only fields that lie at the same place in both.
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  static_assert(offsetof(cudaDeviceProp, major) == offsetof(Properties13, major) &&
                offsetof(cudaDeviceProp, minor) == offsetof(Properties13, minor));
  return answer([&] {
    const std::pair least(at(wanted).major, wanted->minor);
    const auto fit = [&](const Device& candidate) { return std::min(capability_of(candidate), least); };
    at(device) = std::ranges::max_element(machine().devices, {}, fit)->number;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device) {
  return answer([&] {
    const cudaDeviceProp& known = properties_of(device_numbered(device));
    require(text && length > 0);
    std::snprintf(text, length, "%04X:%02X:%02X.0", known.pciDomainID, known.pciBusID, known.pciDeviceID);
  });
}
