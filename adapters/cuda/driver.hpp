// The CUDA driver API, as the runtime in adapters/gpu sees it.
#pragma once

#include <cuda.h>

#include <map>
#include <mutex>

#include "common/device.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::gpu {

using Result = CUresult;
using DevicePointer = CUdeviceptr;
using DriverStream = CUstream;
using DriverEvent = CUevent;
using DriverModule = CUmodule;
using DriverFunction = CUfunction;
using DriverGraph = CUgraph;
using DriverGraphExec = CUgraphExec;
using Advice = CUmem_advise;
using IpcHandle = CUipcMemHandle;

inline constexpr Result success = CUDA_SUCCESS;
inline constexpr Result not_ready = CUDA_ERROR_NOT_READY;
// At exit the driver may have shut down first, and taken everything with it.
inline constexpr Result shut_down = CUDA_ERROR_DEINITIALIZED;
inline constexpr Result peer_already_enabled = CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
inline constexpr auto peer_atomics = CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
inline constexpr unsigned ipc_enable_peer = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;
inline constexpr unsigned host_alloc_flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
inline constexpr unsigned managed_alloc_flags = CU_MEM_ATTACH_GLOBAL;
inline constexpr unsigned host_register_flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
inline constexpr unsigned host_register_read_only = CU_MEMHOSTREGISTER_READ_ONLY;
inline constexpr unsigned stream_non_blocking = CU_STREAM_NON_BLOCKING;
inline constexpr unsigned event_without_timing = CU_EVENT_DISABLE_TIMING;
inline constexpr auto capture_relaxed = CU_STREAM_CAPTURE_MODE_RELAXED;
inline constexpr Advice set_read_mostly = CU_MEM_ADVISE_SET_READ_MOSTLY;
inline constexpr Advice unset_read_mostly = CU_MEM_ADVISE_UNSET_READ_MOSTLY;
inline constexpr Advice set_preferred_location = CU_MEM_ADVISE_SET_PREFERRED_LOCATION;
inline constexpr Advice unset_preferred_location = CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION;
inline constexpr Advice set_accessed_by = CU_MEM_ADVISE_SET_ACCESSED_BY;
inline constexpr Advice unset_accessed_by = CU_MEM_ADVISE_UNSET_ACCESSED_BY;
inline constexpr bool driver_checks_shapes = true;
inline constexpr bool ordinary_memory_is_coherent = true;
inline constexpr bool events_read_their_stream = false;
inline constexpr bool default_stream_keeps_prefetches = true;
inline constexpr std::array function_attributes = {
    std::pair{CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    std::pair{CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES},
    std::pair{CP_KERNEL_PROPERTY_REGISTERS, CU_FUNC_ATTRIBUTE_NUM_REGS},
    std::pair{CP_KERNEL_PROPERTY_LOCAL_BYTES, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES}};
// By cp_limit_t.
inline constexpr std::array<std::optional<CUlimit>, 3> driver_limits = {
    CU_LIMIT_STACK_SIZE, CU_LIMIT_PRINTF_FIFO_SIZE, CU_LIMIT_MALLOC_HEAP_SIZE};

// X(member, symbol). cuda.h's macros turn a name into its current version's, for the type and the symbol
// alike.
#define CP_CUDA_FUNCTIONS(X)                                  \
  X(init, cuInit)                                             \
  X(driver_version, cuDriverGetVersion)                       \
  X(error_name, cuGetErrorName)                               \
  X(error_text, cuGetErrorString)                             \
  X(device_count, cuDeviceGetCount)                           \
  X(device_get, cuDeviceGet)                                  \
  X(device_name, cuDeviceGetName)                             \
  X(device_attribute, cuDeviceGetAttribute)                   \
  X(device_memory, cuDeviceTotalMem)                          \
  X(device_uuid, cuDeviceGetUuid_v2)                          \
  X(can_access_peer, cuDeviceCanAccessPeer)                   \
  X(peer_attribute, cuDeviceGetP2PAttribute)                  \
  X(peer_enable, cuCtxEnablePeerAccess)                       \
  X(ipc_export, cuIpcGetMemHandle)                            \
  X(ipc_open, cuIpcOpenMemHandle)                             \
  X(ipc_close, cuIpcCloseMemHandle)                           \
  X(primary_retain, cuDevicePrimaryCtxRetain)                 \
  X(primary_release, cuDevicePrimaryCtxRelease)               \
  X(context_current, cuCtxGetCurrent)                         \
  X(context_push, cuCtxPushCurrent)                           \
  X(context_pop, cuCtxPopCurrent)                             \
  X(context_device, cuCtxGetDevice)                           \
  X(context_get_limit, cuCtxGetLimit)                         \
  X(context_set_limit, cuCtxSetLimit)                         \
  X(context_reset_persisting, cuCtxResetPersistingL2Cache)    \
  X(memory_info, cuMemGetInfo)                                \
  X(device_alloc, cuMemAlloc)                                 \
  X(managed_alloc, cuMemAllocManaged)                         \
  X(device_free, cuMemFree)                                   \
  X(host_alloc, cuMemHostAlloc)                               \
  X(host_free, cuMemFreeHost)                                 \
  X(host_register, cuMemHostRegister)                         \
  X(host_unregister, cuMemHostUnregister)                     \
  X(pointer_attributes, cuPointerGetAttributes)               \
  X(advise, cuMemAdvise_v2)                                   \
  X(prefetch, cuMemPrefetchAsync_v2)                          \
  X(copy, cuMemcpyAsync)                                      \
  X(copy_2d, cuMemcpy2DAsync)                                 \
  X(set_8, cuMemsetD8Async)                                   \
  X(set_16, cuMemsetD16Async)                                 \
  X(set_32, cuMemsetD32Async)                                 \
  X(stream_create, cuStreamCreate)                            \
  X(stream_create_urgent, cuStreamCreateWithPriority)         \
  X(stream_priorities, cuCtxGetStreamPriorityRange)           \
  X(stream_destroy, cuStreamDestroy)                          \
  X(stream_context, cuStreamGetCtx)                           \
  X(stream_query, cuStreamQuery)                              \
  X(stream_synchronize, cuStreamSynchronize)                  \
  X(stream_wait_event, cuStreamWaitEvent)                     \
  X(event_create, cuEventCreate)                              \
  X(event_destroy, cuEventDestroy)                            \
  X(event_record, cuEventRecord)                              \
  X(event_query, cuEventQuery)                                \
  X(event_synchronize, cuEventSynchronize)                    \
  X(begin_capture, cuStreamBeginCapture)                      \
  X(end_capture, cuStreamEndCapture)                          \
  X(capture_status, cuStreamIsCapturing)                      \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode) \
  X(user_object_create, cuUserObjectCreate)                   \
  X(user_object_release, cuUserObjectRelease)                 \
  X(graph_retain_object, cuGraphRetainUserObject)             \
  X(graph_destroy, cuGraphDestroy)                            \
  X(graph_instantiate, cuGraphInstantiateWithFlags)           \
  X(graph_update, cuGraphExecUpdate)                          \
  X(graph_launch, cuGraphLaunch)                              \
  X(graph_exec_destroy, cuGraphExecDestroy)                   \
  X(module_load, cuModuleLoadDataEx)                          \
  X(module_unload, cuModuleUnload)                            \
  X(module_get_function, cuModuleGetFunction)                 \
  X(module_get_global, cuModuleGetGlobal)                     \
  X(function_get_attribute, cuFuncGetAttribute)               \
  X(function_set_attribute, cuFuncSetAttribute)               \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor)   \
  X(launch, cuLaunchKernel)                                   \
  X(launch_extended, cuLaunchKernelEx)                        \
  X(launch_host_function, cuLaunchHostFunc)

struct Api {
#define CP_MEMBER(member, symbol) decltype(&::symbol) member;  // NOLINT(bugprone-macro-parentheses)
  CP_CUDA_FUNCTIONS(CP_MEMBER)
#undef CP_MEMBER
  decltype(&::cuEventElapsedTime) event_elapsed;  // Bound by its plain name, which older drivers have too.
  // cuStreamGetCaptureInfo_v2, for the same reason. CUDA 13's header no longer declares it.
  CUresult (*capture_info)(CUstream, CUstreamCaptureStatus*, cuuint64_t* id, CUgraph*, const CUgraphNode**,
                           size_t*);
};
[[gnu::visibility("hidden")]] extern Api api;

// Loads the driver's library and fills `api`.
void load_driver();

[[noreturn, gnu::cold]] void raise(Result result, std::string_view doing);

inline void check(Result result, const char* doing) {
  if (result != success) [[unlikely]]
    raise(result, doing);
}

inline void check_release(Result result, const char* doing) {
  if (result != shut_down) check(result, doing);
}

inline DevicePointer device_pointer(const void* pointer) { return reinterpret_cast<DevicePointer>(pointer); }

int attribute_of(CUdevice device, CUdevice_attribute attribute);

// The device's primary context, or the caller's own.
class DriverContext {
 public:
  DriverContext(const Device& device, void* native);
  DriverContext(const DriverContext&) = delete;
  DriverContext& operator=(const DriverContext&) = delete;
  ~DriverContext();

  const Device& device() const { return device_; }
  CUcontext native() const { return context_; }
  void reset_kept_lines() const;

  // These need the context to be current.
  void require_stream(DriverStream stream) const;
  Result launch_with_attributes(DriverStream stream, DriverFunction function, const cp_launch_desc_t& desc);

 private:
  // Returns the share of a window of this size that the cache set aside can hold.
  float set_aside_cache(size_t window_bytes);

  const Device& device_;
  CUcontext context_;
  bool primary_;
  std::mutex cache_mutex_;
  std::optional<size_t> original_set_aside_;
};

// Prepares the thread for the driver's calls, and restores the caller's state: it makes a context current,
// and relaxes the capture mode. In the default mode a free, a load or a query ends the application's
// captures.
class Current {
 public:
  explicit Current(const DriverContext& context) : Current(context.native()) {}
  explicit Current(CUcontext context);
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();

 private:
  bool pushed_ = false;
  CUstreamCaptureMode mode_ = capture_relaxed;
};

// The default streams stand for those of whichever context is current.
inline bool stream_knows_context(DriverStream stream) {
  return stream && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD;
}

inline bool is_per_thread(DriverStream stream) { return stream == CU_STREAM_PER_THREAD; }

// Zero if the stream is surely not being captured. For launches, where each instruction counts.
inline int capture_or_failure(DriverStream stream) {
  static_assert(CU_STREAM_CAPTURE_STATUS_NONE == 0);
  CUstreamCaptureStatus status{};
  const int result = api.capture_status(stream, &status);
  return result | static_cast<int>(status);
}

// Also true of the default stream while a stream that it would wait for is captured.
bool is_being_captured(DriverStream stream);
// Tells the captures of a process apart. 0 if the stream is in none.
uint64_t capture_id(DriverStream stream);

// What stands for the application's graph, for each capture of one stream in turn.
class Captures {
 public:
  // The stream is being captured, and its context is current.
  runtime::CapturedGraph& graph_of(DriverStream stream);

 private:
  cuuint64_t id_ = 0;
  runtime::CapturedGraph* graph_ =
      nullptr;  // The driver's graph owns it, so it is good only during that capture.
};

// False if the graphs differ in more than their nodes' parameters.
inline bool update_graph(DriverGraphExec executable, DriverGraph graph) {
  CUgraphExecUpdateResultInfo outcome{};
  return api.graph_update(executable, graph, &outcome) == success;
}

// How a binary reaches its external variables. load_module() is given addresses only for relocation.
cp_mechanism_t binding_of(const build::Artifact& artifact);
inline void* address_for_kernels(void* pointer) { return pointer; }

inline Result allocate_on_device(DevicePointer* address, size_t size, cp_access_flags_t /*policy*/) {
  return api.device_alloc(address, size);
}

// These need a current context. A null location is the host.
inline Result enable_peer(const DriverContext& peer) { return api.peer_enable(peer.native(), 0); }
cp_memory_info_t describe_pointer(const void* pointer);
Result advise_range(const void* pointer, size_t size, Advice advice, const Device* location);
Result prefetch_range(DriverStream stream, const void* pointer, size_t size, const Device* location);
inline Result copy_1d(DriverStream stream, char* to, const char* from, size_t size) {
  return api.copy(device_pointer(to), device_pointer(from), size, stream);
}
Result copy_2d(DriverStream stream, const runtime::Rows& to, const runtime::Rows& from);
DriverModule load_module(const build::Artifact& artifact, const std::map<std::string, void*>& addresses);
void lift_launch_limits(DriverFunction function, const Device& device, uint32_t shared_bytes);
[[noreturn]] void raise_launch(Result result, const std::string& symbol, const cp_launch_desc_t& desc);

}  // namespace cp::gpu
