// What libcp uses of the HIP runtime of ROCm 6 and 7, so that building needs no ROCm.
// test/hip/headers.cpp holds these declarations to AMD's headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cp::hip {

// X(name, HIP's name, value)
#define CP_HIP_CONSTANTS(X)                                                  \
  X(success, hipSuccess, 0)                                                  \
  X(invalid_value, hipErrorInvalidValue, 1)                                  \
  X(out_of_memory, hipErrorOutOfMemory, 2)                                   \
  X(deinitialised, hipErrorDeinitialized, 4)                                 \
  X(invalid_configuration, hipErrorInvalidConfiguration, 9)                  \
  X(invalid_device_pointer, hipErrorInvalidDevicePointer, 17)                \
  X(no_device, hipErrorNoDevice, 100)                                        \
  X(invalid_device, hipErrorInvalidDevice, 101)                              \
  X(invalid_image, hipErrorInvalidImage, 200)                                \
  X(no_binary_for_gpu, hipErrorNoBinaryForGpu, 209)                          \
  X(uncorrectable, hipErrorECCNotCorrectable, 214)                           \
  X(invalid_kernel_file, hipErrorInvalidKernelFile, 218)                     \
  X(invalid_handle, hipErrorInvalidHandle, 400)                              \
  X(not_found, hipErrorNotFound, 500)                                        \
  X(not_ready, hipErrorNotReady, 600)                                        \
  X(illegal_address, hipErrorIllegalAddress, 700)                            \
  X(launch_out_of_resources, hipErrorLaunchOutOfResources, 701)              \
  X(launch_timed_out, hipErrorLaunchTimeOut, 702)                            \
  X(peer_already_enabled, hipErrorPeerAccessAlreadyEnabled, 704)             \
  X(peer_not_enabled, hipErrorPeerAccessNotEnabled, 705)                     \
  X(assertion_failed, hipErrorAssert, 710)                                   \
  X(already_registered, hipErrorHostMemoryAlreadyRegistered, 712)            \
  X(not_registered, hipErrorHostMemoryNotRegistered, 713)                    \
  X(launch_failure, hipErrorLaunchFailure, 719)                              \
  X(cooperative_too_large, hipErrorCooperativeLaunchTooLarge, 720)           \
  X(not_supported, hipErrorNotSupported, 801)                                \
  X(capture_unsupported, hipErrorStreamCaptureUnsupported, 900)              \
  X(capture_implicit, hipErrorStreamCaptureImplicit, 906)                    \
  X(concurrent_managed_access, hipDeviceAttributeConcurrentManagedAccess, 9) \
  X(cooperative_launch, hipDeviceAttributeCooperativeLaunch, 10)             \
  X(l2_bytes, hipDeviceAttributeL2CacheSize, 19)                             \
  X(managed_memory, hipDeviceAttributeManagedMemory, 24)                     \
  X(max_block_x, hipDeviceAttributeMaxBlockDimX, 26)                         \
  X(max_block_y, hipDeviceAttributeMaxBlockDimY, 27)                         \
  X(max_block_z, hipDeviceAttributeMaxBlockDimZ, 28)                         \
  X(max_grid_x, hipDeviceAttributeMaxGridDimX, 29)                           \
  X(max_grid_y, hipDeviceAttributeMaxGridDimY, 30)                           \
  X(max_grid_z, hipDeviceAttributeMaxGridDimZ, 31)                           \
  X(max_block_threads, hipDeviceAttributeMaxThreadsPerBlock, 56)             \
  X(compute_units, hipDeviceAttributeMultiprocessorCount, 63)                \
  X(pageable_access, hipDeviceAttributePageableMemoryAccess, 65)             \
  X(max_shared_bytes, hipDeviceAttributeMaxSharedMemoryPerBlock, 74)         \
  X(warp_size, hipDeviceAttributeWarpSize, 87)                               \
  X(fine_grained_memory, hipDeviceAttributeFineGrainSupport, 10016)          \
  X(error_correction, hipDeviceAttributeEccEnabled, 0)                       \
  X(clock_khz, hipDeviceAttributeClockRate, 5)                               \
  X(integrated, hipDeviceAttributeIntegrated, 16)                            \
  X(unit_threads, hipDeviceAttributeMaxThreadsPerMultiProcessor, 57)         \
  X(memory_bus_bits, hipDeviceAttributeMemoryBusWidth, 59)                   \
  X(memory_clock_khz, hipDeviceAttributeMemoryClockRate, 60)                 \
  X(pci_bus, hipDeviceAttributePciBusId, 67)                                 \
  X(pci_slot, hipDeviceAttributePciDeviceId, 68)                             \
  X(pci_domain, hipDeviceAttributePciDomainID, 69)                           \
  X(block_registers, hipDeviceAttributeMaxRegistersPerBlock, 71)             \
  X(stack_limit, hipLimitStackSize, 0)                                       \
  X(heap_limit, hipLimitMallocHeapSize, 2)                                   \
  X(function_block_threads, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)     \
  X(function_shared_bytes, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)          \
  X(function_local_bytes, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)            \
  X(function_registers, HIP_FUNC_ATTRIBUTE_NUM_REGS, 4)                      \
  X(unregistered_memory, hipMemoryTypeUnregistered, 0)                       \
  X(host_memory, hipMemoryTypeHost, 1)                                       \
  X(device_memory, hipMemoryTypeDevice, 2)                                   \
  X(migrating_memory, hipMemoryTypeManaged, 3)                               \
  X(range_start, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                 \
  X(set_read_mostly, hipMemAdviseSetReadMostly, 1)                           \
  X(unset_read_mostly, hipMemAdviseUnsetReadMostly, 2)                       \
  X(set_preferred_location, hipMemAdviseSetPreferredLocation, 3)             \
  X(unset_preferred_location, hipMemAdviseUnsetPreferredLocation, 4)         \
  X(set_accessed_by, hipMemAdviseSetAccessedBy, 5)                           \
  X(unset_accessed_by, hipMemAdviseUnsetAccessedBy, 6)                       \
  X(host_location, hipCpuDeviceId, -1)                                       \
  X(any_direction, hipMemcpyDefault, 4)                                      \
  X(peer_atomics, hipDevP2PAttrNativeAtomicSupported, 2)                     \
  X(ipc_enable_peer, hipIpcMemLazyEnablePeerAccess, 1)                       \
  X(fine_grained, hipDeviceMallocFinegrained, 1)                             \
  X(uncached, hipDeviceMallocUncached, 3)                                    \
  X(host_alloc_flags, hipHostMallocPortable | hipHostMallocMapped, 3)        \
  X(managed_alloc_flags, hipMemAttachGlobal, 1)                              \
  X(host_register_flags, hipHostRegisterPortable | hipHostRegisterMapped, 3) \
  X(host_register_read_only, hipHostRegisterReadOnly, 8)                     \
  X(stream_non_blocking, hipStreamNonBlocking, 1)                            \
  X(capture_relaxed, hipStreamCaptureModeRelaxed, 2)                         \
  X(not_capturing, hipStreamCaptureStatusNone, 0)                            \
  X(event_without_timing, hipEventDisableTiming, 2)

#define CP_CONSTANT(name, theirs, value) \
  inline constexpr int name = value;  // NOLINT(bugprone-macro-parentheses)
CP_HIP_CONSTANTS(CP_CONSTANT)
#undef CP_CONSTANT

using Result = int;
struct Stream;
struct Event;
struct Module;
struct Function;
struct Graph;
struct GraphExec;
struct GraphNode;

// hipDeviceProp_tR0600, the only place that names a device's architecture.
struct alignas(8) Properties {
  char name[256];
  char before[904];
  char architecture[256];  // "gfx942:sramecc+:xnack-"
  char after[56];
};

struct Uuid {
  char bytes[16];
};

struct IpcHandle {
  char bytes[64];
};

struct PointerAttributes {
  int type;
  int device;
  void* device_pointer;
  void* host_pointer;
  int is_managed;
  unsigned flags;
};

// hipKernelNodeParams. Its function may be a module's.
struct KernelNode {
  unsigned block[3];
  void** extra;
  void* function;
  unsigned grid[3];
  void** arguments;
  unsigned shared_bytes;
};

// hipHostNodeParams
struct HostNode {
  void (*function)(void*);
  void* data;
};

// hipMemsetParams
struct FillNode {
  void* start;
  unsigned word_size;
  size_t height;
  size_t pitch;
  unsigned word;
  size_t width;  // In words.
};

// hipMemcpy3DParms
struct CopyNode {
  struct Side {
    void* array;
    size_t position[3];
    void* start;
    size_t pitch;
    size_t width;
    size_t height;
  };
  Side from;
  Side to;
  size_t extent[3];
  int direction;
};

// X(member, symbol, parameters...). Each returns a Result.
// clang-format off
#define CP_HIP_FUNCTIONS(X) \
  X(init, hipInit, unsigned) \
  X(peek_last_error, hipPeekAtLastError, void) \
  X(take_last_error, hipGetLastError, void) \
  X(runtime_version, hipRuntimeGetVersion, int*) \
  X(device_count, hipGetDeviceCount, int*) \
  X(device_properties, hipGetDevicePropertiesR0600, Properties*, int) \
  X(device_attribute, hipDeviceGetAttribute, int*, int attribute, int device) \
  X(device_total_memory, hipDeviceTotalMem, size_t*, int) \
  X(device_uuid, hipDeviceGetUuid, Uuid*, int) \
  X(can_access_peer, hipDeviceCanAccessPeer, int*, int device, int peer) \
  X(peer_attribute, hipDeviceGetP2PAttribute, int*, int attribute, int device, int peer) \
  X(peer_enable, hipDeviceEnablePeerAccess, int peer, unsigned) \
  X(ipc_export, hipIpcGetMemHandle, IpcHandle*, void*) \
  X(ipc_open, hipIpcOpenMemHandle, void**, IpcHandle, unsigned) \
  X(ipc_close, hipIpcCloseMemHandle, void*) \
  X(get_device, hipGetDevice, int*) \
  X(set_device, hipSetDevice, int) \
  X(primary_context, hipDevicePrimaryCtxRetain, void**, int) \
  X(context_get_limit, hipDeviceGetLimit, size_t*, int limit) \
  X(context_set_limit, hipDeviceSetLimit, int limit, size_t) \
  X(memory_info, hipMemGetInfo, size_t* free, size_t* total) \
  X(device_alloc, hipMalloc, void**, size_t) \
  X(device_alloc_as, hipExtMallocWithFlags, void**, size_t, unsigned) \
  X(managed_alloc, hipMallocManaged, void**, size_t, unsigned) \
  X(device_free, hipFree, void*) \
  X(host_alloc, hipHostMalloc, void**, size_t, unsigned) \
  X(host_free, hipHostFree, void*) \
  X(host_register, hipHostRegister, void*, size_t, unsigned) \
  X(host_unregister, hipHostUnregister, void*) \
  X(host_alias, hipHostGetDevicePointer, void**, void*, unsigned) \
  X(pointer_attributes, hipPointerGetAttributes, PointerAttributes*, const void*) \
  X(pointer_attribute, hipPointerGetAttribute, void*, int attribute, void* pointer) \
  X(address_range, hipMemGetAddressRange, void** base, size_t*, void*) \
  X(advise, hipMemAdvise, const void*, size_t, int advice, int device) \
  X(prefetch, hipMemPrefetchAsync, const void*, size_t, int device, Stream*) \
  X(copy_as, hipMemcpyAsync, void*, const void*, size_t, int direction, Stream*) \
  X(copy_2d, hipMemcpy2DAsync, void*, size_t pitch, const void*, size_t, size_t width, size_t height, int, Stream*) \
  X(set_8, hipMemsetD8Async, void*, unsigned char, size_t count, Stream*) \
  X(set_16, hipMemsetD16Async, void*, unsigned short, size_t count, Stream*) \
  X(set_32, hipMemsetD32Async, void*, int, size_t count, Stream*) \
  X(stream_create, hipStreamCreateWithFlags, Stream**, unsigned) \
  X(stream_create_urgent, hipStreamCreateWithPriority, Stream**, unsigned, int priority) \
  X(stream_priorities, hipDeviceGetStreamPriorityRange, int* least, int* greatest) \
  X(stream_destroy, hipStreamDestroy, Stream*) \
  X(stream_device, hipStreamGetDevice, Stream*, int*) \
  X(stream_query, hipStreamQuery, Stream*) \
  X(stream_synchronize, hipStreamSynchronize, Stream*) \
  X(stream_wait_event, hipStreamWaitEvent, Stream*, Event*, unsigned) \
  X(event_create, hipEventCreateWithFlags, Event**, unsigned) \
  X(event_destroy, hipEventDestroy, Event*) \
  X(event_record, hipEventRecord, Event*, Stream*) \
  X(event_query, hipEventQuery, Event*) \
  X(event_synchronize, hipEventSynchronize, Event*) \
  X(event_elapsed, hipEventElapsedTime, float*, Event*, Event*) \
  X(capture_status, hipStreamIsCapturing, Stream*, int*) \
  X(capture_info, hipStreamGetCaptureInfo, Stream*, int* status, unsigned long long* id) \
  X(exchange_capture_mode, hipThreadExchangeStreamCaptureMode, int*) \
  X(graph_create, hipGraphCreate, Graph**, unsigned) \
  X(add_kernel_node, hipGraphAddKernelNode, GraphNode**, Graph*, GraphNode* const* after, size_t, const KernelNode*) \
  X(add_host_node, hipGraphAddHostNode, GraphNode**, Graph*, GraphNode* const* after, size_t, const HostNode*) \
  X(add_fill_node, hipGraphAddMemsetNode, GraphNode**, Graph*, GraphNode* const* after, size_t, const FillNode*) \
  X(add_copy_node, hipGraphAddMemcpyNode, GraphNode**, Graph*, GraphNode* const* after, size_t, const CopyNode*) \
  X(add_row_copy_node, hipGraphAddMemcpyNode1D, GraphNode**, Graph*, GraphNode* const* after, size_t, void* to, \
    const void* from, size_t size, int direction) \
  X(graph_destroy, hipGraphDestroy, Graph*) \
  X(graph_instantiate, hipGraphInstantiateWithFlags, GraphExec**, Graph*, unsigned long long) \
  X(graph_launch, hipGraphLaunch, GraphExec*, Stream*) \
  X(graph_exec_destroy, hipGraphExecDestroy, GraphExec*) \
  X(module_load, hipModuleLoadData, Module**, const void*) \
  X(module_unload, hipModuleUnload, Module*) \
  X(module_get_function, hipModuleGetFunction, Function**, Module*, const char*) \
  X(module_get_global, hipModuleGetGlobal, void**, size_t*, Module*, const char*) \
  X(function_get_attribute, hipFuncGetAttribute, int*, int attribute, Function*) \
  X(occupancy, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, int*, Function*, int threads, size_t shared) \
  X(launch, hipModuleLaunchKernel, Function*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned shared, Stream*, void** arguments, void** extra) \
  X(launch_cooperative, hipModuleLaunchCooperativeKernel, Function*, unsigned, unsigned, unsigned, unsigned, \
    unsigned, unsigned, unsigned shared, Stream*, void** arguments) \
  X(launch_host_function, hipLaunchHostFunc, Stream*, void (*)(void*), void*)
// clang-format on

struct Api {
#define CP_MEMBER(member, symbol, ...) Result (*member)(__VA_ARGS__);  // NOLINT(bugprone-macro-parentheses)
  CP_HIP_FUNCTIONS(CP_MEMBER)
#undef CP_MEMBER
  const char* (*error_name)(Result);
  const char* (*error_text)(Result);

  Result copy(void* to, const void* from, size_t size, Stream* stream) const {
    return copy_as(to, from, size, any_direction, stream);
  }
};

}  // namespace cp::hip
