// The calls that HIP has alone, or with other types than CUDA.
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstring>

#include "frontends/runtime/operation.hpp"
#include "frontends/runtime/properties.hpp"

using namespace cp::runtime_api;

namespace {

// The two APIs have the same codes, and handles and enums that differ only in their types.
hipError_t hip(cudaError_t code) { return static_cast<hipError_t>(code); }
cudaStream_t cuda(hipStream_t stream) { return reinterpret_cast<cudaStream_t>(stream); }
cudaGraph_t cuda(hipGraph_t graph) { return reinterpret_cast<cudaGraph_t>(graph); }
cudaGraphExec_t cuda(hipGraphExec_t executable) { return reinterpret_cast<cudaGraphExec_t>(executable); }
cudaGraphNode_t cuda(hipGraphNode_t node) { return reinterpret_cast<cudaGraphNode_t>(node); }
cudaGraphNode_t* cuda(const hipGraphNode_t* nodes) {
  return reinterpret_cast<cudaGraphNode_t*>(const_cast<hipGraphNode_t*>(nodes));
}

cudaKernelNodeParams cuda(const hipKernelNodeParams& given) {
  return {given.func, given.gridDim, given.blockDim, given.sharedMemBytes, given.kernelParams, given.extra};
}

cudaMemLocation location_of(int device) {
  return {device == hipCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

// Like answer(). The body may return the result of one of CUDA's calls.
template <class Body>
hipError_t answer_hip(Body body) noexcept {
  return hip(answer(body));
}

void pass(cudaError_t code) { require(code == cudaSuccess, code); }

hipError_t fill_elements(void* to, unsigned value, unsigned element_size, size_t count, hipStream_t stream,
                         bool wait) {
  return answer_hip([&] { fill(fill_of({to, 0, value, element_size, count, 1}), cuda(stream), wait); });
}

}  // namespace

hipError_t hipInit(unsigned flags) {
  return answer_hip([&] {
    require(flags == 0);
    machine();
  });
}

hipError_t hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }

hipError_t hipRuntimeGetVersion(int* version) {
  return answer_hip([&] { at(version) = HIP_VERSION; });
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int number) {
  return answer_hip([&] {
    const Device& device = device_numbered(number);
    const cudaDeviceProp& known = properties_of(device);
    hipDeviceProp_t& given = at(properties) = {};
    std::memcpy(&given, &known, sizeof known);
    std::snprintf(given.gcnArchName, sizeof given.gcnArchName, "%s", device.target());
    given.maxSharedMemoryPerMultiProcessor = known.sharedMemPerMultiprocessor;
    given.clockInstructionRate = known.clockRate;
    std::memset(&given.arch, 0xff, sizeof given.arch);
    given.arch.hasSurfaceFuncs = given.arch.hasDynamicParallelism = 0;
  });
}

hipError_t hipDeviceGet(hipDevice_t* device, int number) {
  return answer_hip([&] { at(device) = device_numbered(number).number; });
}

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t device) {
  return answer_hip([&] {
    require(name && length > 0);
    std::snprintf(name, length, "%s", device_numbered(device).name());
  });
}

hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device) {
  return answer_hip([&] { at(bytes) = properties_of(device_numbered(device)).totalGlobalMem; });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return answer_hip([&] {
    const cudaDeviceProp& known = properties_of(device_numbered(device));
#define __CP_CUDA_ATTRIBUTE(name, number, field)
#define __CP_HIP_ATTRIBUTE(name, number, field) \
  if (attribute == (number)) return void(at(value) = static_cast<int>(known.field));
#include <cp_api/attributes.h>
    refuse(cudaErrorInvalidValue, cp::cat("a device's attribute ", attribute, " is not known"));
  });
}

hipError_t hipDeviceGetP2PAttribute(int* value, hipDeviceP2PAttr attribute, int device, int peer) {
  return hip(cudaDeviceGetP2PAttribute(value, static_cast<cudaDeviceP2PAttr>(attribute + 1), device, peer));
}

hipError_t hipHostMalloc(void** pointer, size_t size, unsigned flags) {
  return hip(cudaHostAlloc(pointer, size, flags));
}
hipError_t hipHostFree(void* pointer) { return hip(cudaFreeHost(pointer)); }

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return answer_hip([&] {
    cudaPointerAttributes known{};
    pass(cudaPointerGetAttributes(&known, pointer));
    at(attributes) = {static_cast<hipMemoryType>(known.type), known.device, known.devicePointer,
                      known.hostPointer, known.type == cudaMemoryTypeManaged};
    if (known.type == cudaMemoryTypeHost)
      pass(cudaHostGetFlags(&attributes->allocationFlags, known.hostPointer));
  });
}

hipError_t hipMemAdvise(const void* pointer, size_t size, hipMemoryAdvise advice, int device) {
  return hip(cudaMemAdvise(pointer, size, static_cast<cudaMemoryAdvise>(advice), location_of(device)));
}

hipError_t hipMemPrefetchAsync(const void* pointer, size_t size, int device, hipStream_t stream) {
  return hip(cudaMemPrefetchAsync(pointer, size, location_of(device), 0, cuda(stream)));
}

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t size, hipMemcpyKind kind,
                               hipStream_t stream) {
  const hipError_t code = hipMemcpyAsync(to, from, size, kind, stream);
  return code == hipSuccess ? hipStreamSynchronize(stream) : code;
}

hipError_t hipMemcpyHtoD(void* to, const void* from, size_t size) {
  return hipMemcpy(to, from, size, hipMemcpyDefault);
}
hipError_t hipMemcpyDtoH(void* to, void* from, size_t size) { return hipMemcpyHtoD(to, from, size); }
hipError_t hipMemcpyDtoD(void* to, void* from, size_t size) { return hipMemcpyHtoD(to, from, size); }

hipError_t hipMemcpyHtoDAsync(void* to, const void* from, size_t size, hipStream_t stream) {
  return hipMemcpyAsync(to, from, size, hipMemcpyDefault, stream);
}

hipError_t hipMemcpyDtoHAsync(void* to, void* from, size_t size, hipStream_t stream) {
  return hipMemcpyHtoDAsync(to, from, size, stream);
}

hipError_t hipMemcpyDtoDAsync(void* to, void* from, size_t size, hipStream_t stream) {
  return hipMemcpyHtoDAsync(to, from, size, stream);
}

hipError_t hipMemsetD8(void* to, unsigned char value, size_t count) { return hipMemset(to, value, count); }

hipError_t hipMemsetD16(void* to, unsigned short value, size_t count) {
  return fill_elements(to, value, 2, count, nullptr, true);
}

hipError_t hipMemsetD32(void* to, int value, size_t count) {
  return fill_elements(to, value, 4, count, nullptr, true);
}

hipError_t hipMemsetD32Async(void* to, int value, size_t count, hipStream_t stream) {
  return fill_elements(to, value, 4, count, stream, false);
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* function) {
  return answer_hip([&] {
    cudaFuncAttributes known{};
    pass(cudaFuncGetAttributes(&known, function));
    at(attributes) = {known.binaryVersion,
                      known.cacheModeCA,
                      known.constSizeBytes,
                      known.localSizeBytes,
                      known.maxDynamicSharedSizeBytes,
                      known.maxThreadsPerBlock,
                      known.numRegs,
                      known.preferredShmemCarveout,
                      known.ptxVersion,
                      known.sharedSizeBytes};
  });
}

hipError_t hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, const void* function,
                                             size_t shared_bytes, int most_threads) {
  return static_cast<hipError_t>(
      __cpSuggestBlockSize(blocks, threads, function, shared_bytes, nullptr, nullptr, most_threads));
}

hipError_t hipLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                      unsigned shared_bytes, hipStream_t stream) {
  return hip(cudaLaunchCooperativeKernel(function, grid, block, arguments, shared_bytes, cuda(stream)));
}

hipError_t hipLaunchKernelExC(const hipLaunchConfig_t* config, const void* function, void** arguments) {
  return answer_hip([&] {
    require(config && (config->attrs || config->numAttrs == 0));
    std::vector<cudaLaunchAttribute> attributes(config->numAttrs);
    for (unsigned i = 0; i < config->numAttrs; ++i) {
      std::memcpy(&attributes[i], &config->attrs[i], sizeof attributes[i]);
      if (config->attrs[i].id != hipLaunchAttributeAccessPolicyWindow) continue;
      const hipAccessPolicyWindow& window = config->attrs[i].val.accessPolicyWindow;
      attributes[i].val.accessPolicyWindow = {window.base_ptr, window.num_bytes, window.hitRatio,
                                              static_cast<cudaAccessProperty>(window.hitProp)};
    }
    const cudaLaunchConfig_t same{config->gridDim,      config->blockDim,  config->dynamicSmemBytes,
                                  cuda(config->stream), attributes.data(), config->numAttrs};
    return cudaLaunchKernelExC(&same, function, arguments);
  });
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status,
                                   unsigned long long* id) {
  return answer_hip([&] {
    cudaStreamCaptureStatus known{};
    pass(cudaStreamGetCaptureInfo(cuda(stream), &known, id));
    at(status) = static_cast<hipStreamCaptureStatus>(known);
  });
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                 size_t count, const hipKernelNodeParams* given) {
  return answer_hip([&] {
    const cudaKernelNodeParams launch = cuda(at(given));
    return cudaGraphAddKernelNode(cuda(node), cuda(graph), cuda(after), count, &launch);
  });
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                 size_t count, const hipMemsetParams* given) {
  return answer_hip([&] {
    const cudaMemsetParams same{at(given).dst,      given->pitch, given->value,
                                given->elementSize, given->width, given->height};
    return cudaGraphAddMemsetNode(cuda(node), cuda(graph), cuda(after), count, &same);
  });
}

hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t* from, const hipGraphNode_t* to,
                                   size_t count) {
  return hip(cudaGraphAddDependencies(cuda(graph), cuda(from), cuda(to), nullptr, count));
}

hipError_t hipGraphKernelNodeGetParams(hipGraphNode_t node, hipKernelNodeParams* given) {
  return answer_hip([&] {
    cudaKernelNodeParams known{};
    pass(cudaGraphKernelNodeGetParams(cuda(node), &known));
    at(given) = {known.blockDim, known.extra,        known.func,
                 known.gridDim,  known.kernelParams, known.sharedMemBytes};
  });
}

hipError_t hipGraphKernelNodeSetParams(hipGraphNode_t node, const hipKernelNodeParams* given) {
  return answer_hip([&] {
    const cudaKernelNodeParams launch = cuda(at(given));
    return cudaGraphKernelNodeSetParams(cuda(node), &launch);
  });
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           const hipKernelNodeParams* given) {
  return answer_hip([&] {
    const cudaKernelNodeParams launch = cuda(at(given));
    return cudaGraphExecKernelNodeSetParams(cuda(executable), cuda(node), &launch);
  });
}

hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, hipGraphNode_t* /*error_node*/,
                               char* /*log*/, size_t /*log_size*/) {
  return hipGraphInstantiateWithFlags(executable, graph, 0);
}

hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t* error_node,
                              hipGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info{};
  const cudaError_t code = cudaGraphExecUpdate(cuda(executable), cuda(graph), &info);
  if (error_node) *error_node = reinterpret_cast<hipGraphNode_t>(info.errorNode);
  if (result) *result = static_cast<hipGraphExecUpdateResult>(info.result);
  return hip(code);
}
