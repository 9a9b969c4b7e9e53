/* CUDA's runtime API, as far as libcp's runtime library has it. docs/runtime-api.md describes it. */
#ifndef __CP_CUDA_RUNTIME_API_H
#define __CP_CUDA_RUNTIME_API_H
/* Programs test this to learn whether the calls are declared. */
#define __CUDA_RUNTIME_API_H__

#include "cp_api/support.h"
#include "driver_types.h"

#define CUDART_VERSION 13000

#define __CP(__name) cuda##__name
#include "cp_api/begin.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "cp_api/calls.h"

/* The calls that HIP lacks, or has with other types. Where CUDA 13 changed one, this is its form. */
__attribute__((__visibility__("default"))) const char* cudaGetErrorName(cudaError_t __error);
__attribute__((__visibility__("default"))) const char* cudaGetErrorString(cudaError_t __error);
__CP_CALL cudaDriverGetVersion(int* __version);
__CP_CALL cudaRuntimeGetVersion(int* __version);
__CP_CALL cudaInitDevice(int __ordinal, unsigned int __device_flags, unsigned int __flags);
__CP_CALL cudaThreadSynchronize(void);
__CP_CALL cudaThreadExit(void);
__CP_CALL cudaGetDeviceProperties(struct cudaDeviceProp* __properties,
                                  int __ordinal) __asm__("cudaGetDeviceProperties_v2");
__CP_CALL cudaChooseDevice(int* __ordinal, const struct cudaDeviceProp* __wanted);
__CP_CALL cudaDeviceGetAttribute(int* __value, enum cudaDeviceAttr __which, int __ordinal);
__CP_CALL cudaDeviceGetP2PAttribute(int* __value, enum cudaDeviceP2PAttr __which, int __ordinal, int __peer);
__CP_CALL cudaCtxResetPersistingL2Cache(void);
__CP_CALL cudaPointerGetAttributes(struct cudaPointerAttributes* __attributes, const void* __pointer);
__CP_CALL cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* __copy) __CP_PTDS(Memcpy3DPeer);
__CP_CALL cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* __copy, cudaStream_t __stream __CP_OR(0))
    __CP_PTSZ(Memcpy3DPeerAsync);
__CP_CALL cudaMemAdvise(const void* __pointer, size_t __size, cudaMemoryAdvise __advice,
                        cudaMemLocation __location);
__CP_CALL cudaMemPrefetchAsync(const void* __pointer, size_t __size, cudaMemLocation __location,
                               unsigned int __flags, cudaStream_t __stream __CP_OR(0))
    __CP_PTSZ(MemPrefetchAsync);
__CP_CALL cudaStreamSetAttribute(cudaStream_t __stream, cudaLaunchAttributeID __which,
                                 const cudaLaunchAttributeValue* __value) __CP_PTSZ(StreamSetAttribute);
__CP_CALL cudaStreamGetAttribute(cudaStream_t __stream, cudaLaunchAttributeID __which,
                                 cudaLaunchAttributeValue* __value) __CP_PTSZ(StreamGetAttribute);
__CP_CALL cudaFuncGetAttributes(struct cudaFuncAttributes* __attributes, const void* __function);
__CP_CALL cudaLaunchCooperativeKernel(const void* __function, dim3 __grid_size, dim3 __block_size,
                                      void** __arguments, size_t __shared_bytes __CP_OR(0),
                                      cudaStream_t __stream __CP_OR(0)) __CP_PTSZ(LaunchCooperativeKernel);
__CP_CALL cudaLaunchKernelExC(const cudaLaunchConfig_t* __config, const void* __function, void** __arguments)
    __CP_PTSZ(LaunchKernelExC);
__CP_CALL cudaStreamGetCaptureInfo(cudaStream_t __stream, cudaStreamCaptureStatus* __status,
                                   unsigned long long* __id __CP_OR(0), cudaGraph_t* __graph __CP_OR(0),
                                   const cudaGraphNode_t** __last __CP_OR(0),
                                   const cudaGraphEdgeData** __edges __CP_OR(0), size_t* __count __CP_OR(0))
    __CP_PTSZ(StreamGetCaptureInfo);
__CP_CALL cudaGraphAddKernelNode(__CP_NEW_NODE, const struct cudaKernelNodeParams* __launch);
__CP_CALL cudaGraphAddMemsetNode(__CP_NEW_NODE, const struct cudaMemsetParams* __fill);
__CP_CALL cudaGraphAddDependencies(cudaGraph_t __graph, const cudaGraphNode_t* __from,
                                   const cudaGraphNode_t* __to, const cudaGraphEdgeData* __edges,
                                   size_t __count);
__CP_CALL cudaGraphKernelNodeGetParams(cudaGraphNode_t __node, struct cudaKernelNodeParams* __launch);
__CP_CALL cudaGraphKernelNodeSetParams(cudaGraphNode_t __node, const struct cudaKernelNodeParams* __launch);
__CP_CALL cudaGraphExecKernelNodeSetParams(cudaGraphExec_t __executable, cudaGraphNode_t __node,
                                           const struct cudaKernelNodeParams* __launch);
__CP_CALL cudaGraphInstantiate(cudaGraphExec_t* __executable, cudaGraph_t __graph,
                               unsigned long long __flags __CP_OR(0));
__CP_CALL cudaGraphExecUpdate(cudaGraphExec_t __executable, cudaGraph_t __graph,
                              cudaGraphExecUpdateResultInfo* __result);

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && !defined(__CP_NO_OVERLOADS)
extern "C++" {
#include "cp_api/overloads.h"

/* The forms of CUDA 11 and 12. */
inline cudaMemLocation __cp_location(int __ordinal) {
  const cudaMemLocation __location = {
      __ordinal == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, __ordinal};
  return __location;
}
inline cudaError_t cudaMemAdvise(const void* __pointer, size_t __size, cudaMemoryAdvise __advice,
                                 int __ordinal) {
  return ::cudaMemAdvise(__pointer, __size, __advice, __cp_location(__ordinal));
}
inline cudaError_t cudaMemPrefetchAsync(const void* __pointer, size_t __size, int __ordinal,
                                        cudaStream_t __stream = 0) {
  return ::cudaMemPrefetchAsync(__pointer, __size, __cp_location(__ordinal), 0, __stream);
}
inline cudaError_t cudaGraphAddDependencies(cudaGraph_t __graph, const cudaGraphNode_t* __from,
                                            const cudaGraphNode_t* __to, size_t __count) {
  return ::cudaGraphAddDependencies(__graph, __from, __to, 0, __count);
}
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* __executable, cudaGraph_t __graph, cudaGraphNode_t*,
                                        char*, size_t) {
  return ::cudaGraphInstantiate(__executable, __graph, 0);
}
inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t __executable, cudaGraph_t __graph,
                                       cudaGraphNode_t* __error_node, cudaGraphExecUpdateResult* __result) {
  cudaGraphExecUpdateResultInfo __info = {cudaGraphExecUpdateError, 0, 0};
  const cudaError_t __error = ::cudaGraphExecUpdate(__executable, __graph, &__info);
  if (__error_node) *__error_node = __info.errorNode;
  if (__result) *__result = __info.result;
  return __error;
}
}
#endif

#include "cp_api/end.h"

#endif
