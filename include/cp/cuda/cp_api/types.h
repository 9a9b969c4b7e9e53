/* The types that CUDA and HIP share, with the vendors' values and layouts. It is included once for each, where
 * __CP(Name) is cudaName or hipName, after the types that differ. */

typedef void (*__CP(HostFn_t))(void* __data);
typedef void (*__CP(StreamCallback_t))(__CP(Stream_t) __stream, __CP(Error_t) __status, void* __data);

/* Devices and kernels. */

enum __CP(ComputeMode) {
  __CP(ComputeModeDefault) = 0,
  __CP(ComputeModeExclusive) = 1,
  __CP(ComputeModeProhibited) = 2,
  __CP(ComputeModeExclusiveProcess) = 3
};
typedef enum __CP(Limit) {
  __CP(LimitStackSize) = 0,
  __CP(LimitPrintfFifoSize) = 1,
  __CP(LimitMallocHeapSize) = 2,
  __CP(LimitDevRuntimeSyncDepth) = 3,
  __CP(LimitDevRuntimePendingLaunchCount) = 4,
  __CP(LimitMaxL2FetchGranularity) = 5,
  __CP(LimitPersistingL2CacheSize) = 6
} __CP(Limit);
typedef enum __CP(FuncCache) {
  __CP(FuncCachePreferNone) = 0,
  __CP(FuncCachePreferShared) = 1,
  __CP(FuncCachePreferL1) = 2,
  __CP(FuncCachePreferEqual) = 3
} __CP(FuncCache);
typedef enum __CP(SharedMemConfig) {
  __CP(SharedMemBankSizeDefault) = 0,
  __CP(SharedMemBankSizeFourByte) = 1,
  __CP(SharedMemBankSizeEightByte) = 2
} __CP(SharedMemConfig);
typedef enum __CP(FuncAttribute) {
  __CP(FuncAttributeMaxDynamicSharedMemorySize) = 8,
  __CP(FuncAttributePreferredSharedMemoryCarveout) = 9,
  __CP(FuncAttributeNonPortableClusterSizeAllowed) = 14
} __CP(FuncAttribute);

/* Memory. */

typedef enum __CP(MemcpyKind) {
  __CP(MemcpyHostToHost) = 0,
  __CP(MemcpyHostToDevice) = 1,
  __CP(MemcpyDeviceToHost) = 2,
  __CP(MemcpyDeviceToDevice) = 3,
  __CP(MemcpyDefault) = 4
} __CP(MemcpyKind);
typedef enum __CP(MemoryType) {
  __CP(MemoryTypeUnregistered) = 0,
  __CP(MemoryTypeHost) = 1,
  __CP(MemoryTypeDevice) = 2,
  __CP(MemoryTypeManaged) = 3
} __CP(MemoryType);
typedef enum __CP(MemoryAdvise) {
  __CP(MemAdviseSetReadMostly) = 1,
  __CP(MemAdviseUnsetReadMostly) = 2,
  __CP(MemAdviseSetPreferredLocation) = 3,
  __CP(MemAdviseUnsetPreferredLocation) = 4,
  __CP(MemAdviseSetAccessedBy) = 5,
  __CP(MemAdviseUnsetAccessedBy) = 6
} __CP(MemoryAdvise);
typedef enum __CP(MemLocationType) {
  __CP(MemLocationTypeInvalid) = 0,
  __CP(MemLocationTypeDevice) = 1,
  __CP(MemLocationTypeHost) = 2
} __CP(MemLocationType);
typedef struct __CP(MemLocation) {
  __CP(MemLocationType) type;
  int id;
} __CP(MemLocation);

typedef struct __CP(PitchedPtr) {
  void* ptr;
  size_t pitch, xsize, ysize;
} __CP(PitchedPtr);
typedef struct __CP(Extent) {
  size_t width, height, depth;
} __CP(Extent);
typedef struct __CP(Pos) {
  size_t x, y, z;
} __CP(Pos);
typedef struct __CP(Memcpy3DParms) {
  __CP(Array_t) srcArray;
  __CP(Pos) srcPos;
  __CP(PitchedPtr) srcPtr;
  __CP(Array_t) dstArray;
  __CP(Pos) dstPos;
  __CP(PitchedPtr) dstPtr;
  __CP(Extent) extent;
  __CP(MemcpyKind) kind;
} __CP(Memcpy3DParms);

static __inline__ __CP(PitchedPtr) __CP_MAKE(PitchedPtr)(void* __p, size_t __pitch, size_t __x, size_t __y) {
  const __CP(PitchedPtr) __made = {__p, __pitch, __x, __y};
  return __made;
}
static __inline__ __CP(Extent) __CP_MAKE(Extent)(size_t __width, size_t __height, size_t __depth) {
  const __CP(Extent) __made = {__width, __height, __depth};
  return __made;
}
static __inline__ __CP(Pos) __CP_MAKE(Pos)(size_t __x, size_t __y, size_t __z) {
  const __CP(Pos) __made = {__x, __y, __z};
  return __made;
}

/* Memory pools. */

typedef enum __CP(MemPoolAttr) {
  __CP(MemPoolReuseFollowEventDependencies) = 1,
  __CP(MemPoolReuseAllowOpportunistic) = 2,
  __CP(MemPoolReuseAllowInternalDependencies) = 3,
  __CP(MemPoolAttrReleaseThreshold) = 4,
  __CP(MemPoolAttrReservedMemCurrent) = 5,
  __CP(MemPoolAttrReservedMemHigh) = 6,
  __CP(MemPoolAttrUsedMemCurrent) = 7,
  __CP(MemPoolAttrUsedMemHigh) = 8
} __CP(MemPoolAttr);
typedef enum __CP(MemAllocationType) {
  __CP(MemAllocationTypeInvalid) = 0,
  __CP(MemAllocationTypePinned) = 1
} __CP(MemAllocationType);
typedef enum __CP(MemAllocationHandleType) { __CP(MemHandleTypeNone) = 0 } __CP(MemAllocationHandleType);
typedef struct __CP(MemPoolProps) {
  __CP(MemAllocationType) allocType;
  __CP(MemAllocationHandleType) handleTypes;
  __CP(MemLocation) location;
  void* win32SecurityAttributes;
  size_t maxSize;
  unsigned char reserved[56];
} __CP(MemPoolProps);

/* Launches with attributes. */

typedef enum __CP(LaunchAttributeID) {
  __CP(LaunchAttributeIgnore) = 0,
  __CP(LaunchAttributeAccessPolicyWindow) = 1,
  __CP(LaunchAttributeCooperative) = 2,
  __CP(LaunchAttributeClusterDimension) = 4,
  __CP(LaunchAttributeProgrammaticStreamSerialization) = 6,
  __CP(LaunchAttributePriority) = 8,
  __CP(LaunchAttributePreferredSharedMemoryCarveout) = 14
} __CP(LaunchAttributeID);
typedef union __CP(LaunchAttributeValue) {
  char pad[64];
  int cooperative, programmaticStreamSerializationAllowed, priority;
  unsigned int sharedMemCarveout;
  struct {
    unsigned int x, y, z;
  } clusterDim;
  struct __CP(AccessPolicyWindow) accessPolicyWindow;
} __CP(LaunchAttributeValue);
typedef struct __CP(LaunchAttribute_st) {
  __CP(LaunchAttributeID) id;
  char pad[4];
  __CP(LaunchAttributeValue) val;
} __CP(LaunchAttribute);
typedef struct __CP(LaunchConfig_st) {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  __CP(Stream_t) stream;
  __CP(LaunchAttribute) * attrs;
  unsigned int numAttrs;
} __CP(LaunchConfig_t);

/* Captures and graphs. */

typedef enum __CP(StreamCaptureMode) {
  __CP(StreamCaptureModeGlobal) = 0,
  __CP(StreamCaptureModeThreadLocal) = 1,
  __CP(StreamCaptureModeRelaxed) = 2
} __CP(StreamCaptureMode);
typedef enum __CP(StreamCaptureStatus) {
  __CP(StreamCaptureStatusNone) = 0,
  __CP(StreamCaptureStatusActive) = 1,
  __CP(StreamCaptureStatusInvalidated) = 2
} __CP(StreamCaptureStatus);
typedef enum __CP(GraphNodeType) {
  __CP(GraphNodeTypeKernel) = 0,
  __CP(GraphNodeTypeMemcpy) = 1,
  __CP(GraphNodeTypeMemset) = 2,
  __CP(GraphNodeTypeHost) = 3,
  __CP(GraphNodeTypeGraph) = 4,
  __CP(GraphNodeTypeEmpty) = 5,
  __CP(GraphNodeTypeWaitEvent) = 6,
  __CP(GraphNodeTypeEventRecord) = 7,
  __CP(GraphNodeTypeMemAlloc) = 10,
  __CP(GraphNodeTypeMemFree) = 11
} __CP(GraphNodeType);
typedef enum __CP(GraphExecUpdateResult) {
  __CP(GraphExecUpdateSuccess) = 0,
  __CP(GraphExecUpdateError) = 1,
  __CP(GraphExecUpdateErrorTopologyChanged) = 2,
  __CP(GraphExecUpdateErrorNodeTypeChanged) = 3,
  __CP(GraphExecUpdateErrorFunctionChanged) = 4,
  __CP(GraphExecUpdateErrorParametersChanged) = 5,
  __CP(GraphExecUpdateErrorNotSupported) = 6
} __CP(GraphExecUpdateResult);
enum __CP(GraphInstantiateFlags) {
  __CP(GraphInstantiateFlagAutoFreeOnLaunch) = 1,
  __CP(GraphInstantiateFlagUseNodePriority) = 8
};
typedef struct __CP(HostNodeParams) {
  __CP(HostFn_t) fn;
  void* userData;
} __CP(HostNodeParams);

#include "textures.h"
