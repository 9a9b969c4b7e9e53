// What launches need beyond cuLaunchKernel.
#include "driver.hpp"
#include "policy/syntax/names.hpp"

namespace cp::gpu {

void lift_launch_limits(DriverFunction function, const Device& device, uint32_t shared_bytes) {
  check(api.function_set_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   static_cast<int>(shared_bytes)),
        "raising a kernel's limit on shared memory");
  if (!device.has(CP_FEATURE_CLUSTER_LAUNCH)) return;
  check(api.function_set_attribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
        "raising a kernel's limit on clusters");
}

float DriverContext::set_aside_cache(size_t window_bytes) {
  const size_t most = attribute_of(device_.handle(), CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE);
  const size_t wanted = std::min(window_bytes, most);
  const std::scoped_lock lock(cache_mutex_);
  size_t now = 0;
  check(api.context_get_limit(&now, CU_LIMIT_PERSISTING_L2_CACHE_SIZE), "asking how much cache is set aside");
  if (!original_set_aside_) original_set_aside_ = now;
  if (wanted > now) {
    check(api.context_set_limit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, wanted), "setting cache aside");
    // The driver may set less aside and still succeed. Under MPS it keeps the size that the server started
    // with.
    check(api.context_get_limit(&now, CU_LIMIT_PERSISTING_L2_CACHE_SIZE),
          "asking how much cache is set aside");
  }
  if (now == 0) fail(CP_RESULT_ERROR_UNSUPPORTED, "the driver sets no cache aside for an L2 window");
  return static_cast<float>(std::min(wanted, now)) / static_cast<float>(window_bytes);
}

Result DriverContext::launch_with_attributes(DriverStream stream, DriverFunction function,
                                             const cp_launch_desc_t& desc) {
  std::array<CUlaunchAttribute, 4> attributes{};
  unsigned count = 0;
  const auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue& {
    attributes[count].id = id;
    return attributes[count++].value;
  };
  if (desc.flags & CP_LAUNCH_COOPERATIVE) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
  if (desc.flags & CP_LAUNCH_DEPENDENT) {
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
  }
  if (const auto* cluster = find_extension<cp_launch_cluster_t>(desc.next, CP_EXTENSION_LAUNCH_CLUSTER)) {
    add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {cluster->size.x, cluster->size.y,
                                                             cluster->size.z};
  }
  const auto* window = find_extension<cp_launch_l2_window_t>(desc.next, CP_EXTENSION_LAUNCH_L2_WINDOW);
  if (window && window->size) {
    add(CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW).accessPolicyWindow = {
        const_cast<void*>(window->pointer), window->size, set_aside_cache(window->size),
        CU_ACCESS_PROPERTY_PERSISTING, CU_ACCESS_PROPERTY_STREAMING};
  }
  const CUlaunchConfig config{desc.grid.x,  desc.grid.y,       desc.grid.z, desc.block.x,      desc.block.y,
                              desc.block.z, desc.shared_bytes, stream,      attributes.data(), count};
  return api.launch_extended(&config, function, const_cast<void**>(desc.arguments), nullptr);
}

void raise_launch(Result result, const std::string& symbol, const cp_launch_desc_t& desc) {
  try {
    raise(result, cat("launching '", policy::display_name(symbol), "' with a block of ", desc.block.x, 'x',
                      desc.block.y, 'x', desc.block.z));
  } catch (const Error& error) {
    if (result == CUDA_ERROR_INVALID_VALUE) {
      fail(CP_RESULT_ERROR_INVALID_LAUNCH, error.what(),
           "; the kernel may require another shape, as .reqntid does");
    }
    if (result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES || result == CUDA_ERROR_INVALID_CLUSTER_SIZE ||
        result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) {
      fail(CP_RESULT_ERROR_INVALID_LAUNCH, error.what());
    }
    throw;
  }
}

}  // namespace cp::gpu
