// The attributes and occupancy of kernels.
#include <algorithm>
#include <cstdlib>
#include <optional>

#include "frontends/runtime/module.hpp"
#include "frontends/runtime/properties.hpp"

using namespace cp::runtime_api;

namespace {

// A kernel on the current device.
struct Asked {
  explicit Asked(const void* function) : device(current_device()), kernel(kernel_at(function, device)) {}

  int property(cp_kernel_property_t which) const {
    return static_cast<int>(fetch<uint64_t>(cpKernelGetProperty, kernel.handle.get(), device.get(), which));
  }
  int occupancy(int threads, size_t shared_bytes) const {
    require(threads > 0);
    const auto clamped = static_cast<uint32_t>(std::min<size_t>(shared_bytes, UINT32_MAX));
    return static_cast<int>(
        fetch<uint32_t>(cpKernelGetOccupancy, kernel.handle.get(), device.get(), threads, clamped));
  }
  // What __CUDA_ARCH__ was, by which libraries such as CUB choose the shapes of their launches.
  std::optional<int> source_architecture() const {
    if (!device.is_of("cuda")) return {};
    const void* lowered = nullptr;
    size_t size = 0;
    const bool has_ptx = cpProgramGetOutput(kernel.program.get(), device.get(), CP_OUTPUT_LOWERED, &lowered,
                                            &size) == CP_RESULT_SUCCESS;
    const std::string_view text =
        has_ptx ? std::string_view(static_cast<const char*>(lowered), size)
                : fetch<cp_build_info_t>(cpProgramGetBuildInfo, kernel.program.get(), device.get()).target;
    const size_t place = text.find("sm_", has_ptx ? text.find(".target") : 0);
    return place == std::string_view::npos ? std::optional<int>() : std::atoi(text.data() + place + 3);
  }

  const Device& device;
  Kernel& kernel;
};

}  // namespace

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return answer([&] {
    const Asked asked(function);
    const cudaDeviceProp& device = properties_of(asked.device);
    const int static_bytes = asked.property(CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES);
    const int allowed = asked.kernel.shared_bytes_allowed;
    at(attributes) = {
        .sharedSizeBytes = static_cast<size_t>(static_bytes),
        .localSizeBytes = static_cast<size_t>(asked.property(CP_KERNEL_PROPERTY_LOCAL_BYTES)),
        .maxThreadsPerBlock = asked.property(CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS),
        .numRegs = asked.property(CP_KERNEL_PROPERTY_REGISTERS),
        .ptxVersion = asked.source_architecture().value_or(device.major * 10 + device.minor),
        .binaryVersion = device.major * 10 + device.minor,
        .maxDynamicSharedSizeBytes =
            allowed >= 0 ? allowed : std::max(static_cast<int>(device.sharedMemPerBlock) - static_bytes, 0),
        .preferredShmemCarveout = asked.kernel.carveout};
  });
}

// libcp lifts a kernel's limits on shared memory and clusters by itself, and the carveout is a hint.
cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return answer([&] {
    const Asked asked(function);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && value <= asked.property(CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES));
      asked.kernel.shared_bytes_allowed = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= -1 && value <= 100);
      asked.kernel.carveout = value;
    } else if (attribute != cudaFuncAttributeNonPortableClusterSizeAllowed) {
      refuse(cudaErrorNotSupported, cp::cat("a kernel's attribute ", attribute, " cannot be set"));
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache config) {
  return answer([&] {
    kernel_at(function, current_device());
    require(config <= cudaFuncCachePreferEqual);
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig config) {
  return answer([&] {
    kernel_at(function, current_device());
    require(config <= cudaSharedMemBankSizeEightByte);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags) {
  return answer([&] {
    require(flags <= cudaOccupancyDisableCachingOverride);
    at(blocks) = Asked(function).occupancy(threads, shared_bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared_bytes, 0);
}

int __cpSuggestBlockSize(int* blocks, int* threads, const void* function, size_t shared_bytes,
                         size_t (*shared_bytes_for)(void*, int), void* data, int most_threads) {
  return answer([&] {
    const Asked asked(function);
    const cudaDeviceProp& device = properties_of(asked.device);
    int size = asked.property(CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS);
    if (most_threads > 0) size = std::min(size, most_threads);
    at(blocks) = at(threads) = 0;
    for (int most_resident = 0; size > 0; size = (size - 1) / device.warpSize * device.warpSize) {
      const int resident =
          asked.occupancy(size, shared_bytes_for ? shared_bytes_for(data, size) : shared_bytes);
      if (resident * size <= most_resident) continue;
      most_resident = resident * size;
      *threads = size;
      *blocks = resident * device.multiProcessorCount;
    }
  });
}
