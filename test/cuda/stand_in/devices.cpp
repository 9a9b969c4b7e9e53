// Devices and contexts.
#include <cstdio>

#include "state.hpp"

using namespace stand_in;

namespace {

template <class Value>
CUresult give(const char* function, int traits, Value* out,
              const std::function<std::type_identity_t<Value>()>& value) {
  return call(function, traits, [&](Call&) {
    *out = value();
    return CUDA_SUCCESS;
  });
}

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  const bool hopper = device == 1;
  const std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, architectures.at(device) / 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, hopper ? 132 : 108},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, shared_bytes.at(device)},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 40 << 20},
      {CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, 30 << 20},
      {CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, 128 << 20},
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, hopper},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, hopper}};
  return values.contains(attribute) ? values.at(attribute) : 0;
}

}  // namespace

CUresult cuInit(unsigned) {
  return call("cuInit", plain, [](Call&) { return CUDA_SUCCESS; });
}
CUresult cuDriverGetVersion(int* version) {
  return give("cuDriverGetVersion", plain, version, [] { return CUDA_VERSION; });
}
CUresult cuGetErrorName(CUresult, const char** name) {
  *name = "CUDA_ERROR_OF_THE_STAND_IN";
  return CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult, const char** text) {
  *text = "the stand-in refused";
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
  return give("cuDeviceGetCount", plain, count, [] { return 2; });
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return give("cuDeviceGet", plain, device, [&] { return ordinal; });
}
CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, size, "stand-in sm_%d", architectures.at(device));
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return give("cuDeviceGetAttribute", plain, value, [&] { return attribute_of(device, attribute); });
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  return give("cuDeviceTotalMem", plain, bytes, [] { return device_bytes; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return give("cuDevicePrimaryCtxRetain", plain, context, [&] {
    ++state().primary.at(device).references;
    return &state().primary.at(device);
  });
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return call("cuDevicePrimaryCtxRelease", gives_back, [&](Call&) {
    return state().primary.at(device).references-- > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
  });
}

// These three fail only on a bad context, so no failure is injected into them.
CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = current_context();
  return CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) {
  if (!context || !context->references) return CUDA_ERROR_INVALID_CONTEXT;
  context_stack().push_back(context);
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  if (!current_context()) return CUDA_ERROR_INVALID_CONTEXT;
  *context = current_context();
  context_stack().pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return give("cuCtxGetDevice", needs_context, device, [] { return current_context()->device; });
}
CUresult cuCtxSynchronize() {
  wait_for_device();
  return call("cuCtxSynchronize", needs_context | gives_back, [](Call&) {
    return invalidate_captures(false) ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : state().lasting;
  });
}
CUresult cuCtxGetLimit(size_t* value, CUlimit) {
  return give("cuCtxGetLimit", needs_context, value, [] { return current_context()->persisting_bytes; });
}
CUresult cuCtxSetLimit(CUlimit, size_t value) {
  return call("cuCtxSetLimit", needs_context, [&](Call& record) {
    record.detail = std::to_string(current_context()->persisting_bytes = value);
    return CUDA_SUCCESS;
  });
}
CUresult cuCtxResetPersistingL2Cache() {
  return call("cuCtxResetPersistingL2Cache", needs_context | gives_back, [](Call&) { return CUDA_SUCCESS; });
}
