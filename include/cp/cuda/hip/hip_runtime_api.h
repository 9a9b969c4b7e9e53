/* HIP's runtime API, as far as libcp's runtime library has it. docs/runtime-api.md describes it. */
#ifndef __CP_HIP_RUNTIME_API_H
#define __CP_HIP_RUNTIME_API_H

#include <stdint.h>

#include "../cp_api/support.h"
#include "driver_types.h"
#include "hip_version.h"

#define HIP_SYMBOL(__symbol) __symbol

#define __CP(__name) hip##__name
#include "../cp_api/begin.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "../cp_api/calls.h"

/* The calls that CUDA lacks, or has with other types. */
__attribute__((__visibility__("default"))) const char* hipGetErrorName(hipError_t __error);
__attribute__((__visibility__("default"))) const char* hipGetErrorString(hipError_t __error);
__CP_CALL hipInit(unsigned int __flags);
__CP_CALL hipDriverGetVersion(int* __version);
__CP_CALL hipRuntimeGetVersion(int* __version);
__CP_CALL hipGetDeviceProperties(hipDeviceProp_t* __properties,
                                 int __ordinal) __asm__("hipGetDevicePropertiesR0600");
__CP_CALL hipDeviceGet(hipDevice_t* __handle, int __ordinal);
__CP_CALL hipDeviceGetName(char* __name, int __length, hipDevice_t __ordinal);
__CP_CALL hipDeviceTotalMem(size_t* __bytes, hipDevice_t __ordinal);
__CP_CALL hipDeviceGetAttribute(int* __value, hipDeviceAttribute_t __which, int __ordinal);
__CP_CALL hipDeviceGetP2PAttribute(int* __value, hipDeviceP2PAttr __which, int __ordinal, int __peer);
__CP_CALL hipHostMalloc(void** __pointer, size_t __size, unsigned int __flags __CP_OR(0));
__CP_CALL hipHostFree(void* __pointer);
__CP_CALL hipPointerGetAttributes(hipPointerAttribute_t* __attributes, const void* __pointer);
__CP_CALL hipMemAdvise(const void* __pointer, size_t __size, hipMemoryAdvise __advice, int __ordinal);
__CP_CALL hipMemPrefetchAsync(const void* __pointer, size_t __size, int __ordinal,
                              hipStream_t __stream __CP_OR(0));
__CP_CALL hipMemcpyWithStream(void* __to, const void* __from, size_t __size, hipMemcpyKind __kind,
                              hipStream_t __stream);
__CP_CALL hipMemcpyHtoD(hipDeviceptr_t __to, const void* __from, size_t __size);
__CP_CALL hipMemcpyDtoH(void* __to, hipDeviceptr_t __from, size_t __size);
__CP_CALL hipMemcpyDtoD(hipDeviceptr_t __to, hipDeviceptr_t __from, size_t __size);
__CP_CALL hipMemcpyHtoDAsync(hipDeviceptr_t __to, const void* __from, size_t __size, hipStream_t __stream);
__CP_CALL hipMemcpyDtoHAsync(void* __to, hipDeviceptr_t __from, size_t __size, hipStream_t __stream);
__CP_CALL hipMemcpyDtoDAsync(hipDeviceptr_t __to, hipDeviceptr_t __from, size_t __size, hipStream_t __stream);
__CP_CALL hipMemsetD8(hipDeviceptr_t __to, unsigned char __value, size_t __count);
__CP_CALL hipMemsetD16(hipDeviceptr_t __to, unsigned short __value, size_t __count);
__CP_CALL hipMemsetD32(hipDeviceptr_t __to, int __value, size_t __count);
__CP_CALL hipMemsetD32Async(hipDeviceptr_t __to, int __value, size_t __count,
                            hipStream_t __stream __CP_OR(0));
__CP_CALL hipFuncGetAttributes(hipFuncAttributes* __attributes, const void* __function);
__CP_CALL hipOccupancyMaxPotentialBlockSize(int* __blocks, int* __threads, const void* __function,
                                            size_t __shared_bytes, int __most_threads);
__CP_CALL hipLaunchCooperativeKernel(const void* __function, dim3 __grid_size, dim3 __block_size,
                                     void** __arguments, unsigned int __shared_bytes, hipStream_t __stream);
__CP_CALL hipLaunchKernelExC(const hipLaunchConfig_t* __config, const void* __function, void** __arguments);
__CP_CALL hipStreamGetCaptureInfo(hipStream_t __stream, hipStreamCaptureStatus* __status,
                                  unsigned long long* __id);
__CP_CALL hipGraphAddKernelNode(__CP_NEW_NODE, const hipKernelNodeParams* __launch);
__CP_CALL hipGraphAddMemsetNode(__CP_NEW_NODE, const hipMemsetParams* __fill);
__CP_CALL hipGraphAddDependencies(hipGraph_t __graph, const hipGraphNode_t* __from,
                                  const hipGraphNode_t* __to, size_t __count);
__CP_CALL hipGraphKernelNodeGetParams(hipGraphNode_t __node, hipKernelNodeParams* __launch);
__CP_CALL hipGraphKernelNodeSetParams(hipGraphNode_t __node, const hipKernelNodeParams* __launch);
__CP_CALL hipGraphExecKernelNodeSetParams(hipGraphExec_t __executable, hipGraphNode_t __node,
                                          const hipKernelNodeParams* __launch);
__CP_CALL hipGraphInstantiate(hipGraphExec_t* __executable, hipGraph_t __graph, hipGraphNode_t* __error_node,
                              char* __log, size_t __log_size);
__CP_CALL hipGraphExecUpdate(hipGraphExec_t __executable, hipGraph_t __graph, hipGraphNode_t* __error_node,
                             hipGraphExecUpdateResult* __result);

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && !defined(__CP_NO_OVERLOADS)
extern "C++" {
#include "../cp_api/overloads.h"

template <class _T>
inline hipError_t hipHostMalloc(_T** __pointer, size_t __size, unsigned int __flags = 0) {
  return ::hipHostMalloc((void**)(void*)__pointer, __size, __flags);
}
}
#endif

#include "../cp_api/end.h"

#endif
