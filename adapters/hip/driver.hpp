// HIP's module API, as the runtime in adapters/gpu sees it.
#pragma once

#include <map>

#include "common/device.hpp"
#include "hip/api.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::gpu {

using DevicePointer = void*;
using DriverStream = hip::Stream*;
using DriverEvent = hip::Event*;
using DriverModule = hip::Module*;
using DriverFunction = hip::Function*;
using DriverGraph = hip::Graph*;
using DriverGraphExec = hip::GraphExec*;
using Advice = int;

using hip::host_alloc_flags, hip::managed_alloc_flags, hip::host_register_flags, hip::host_register_read_only;
using hip::IpcHandle, hip::ipc_enable_peer, hip::peer_already_enabled, hip::peer_atomics;
using hip::Result, hip::success, hip::not_ready;
using hip::set_read_mostly, hip::set_preferred_location, hip::set_accessed_by;
using hip::stream_non_blocking, hip::event_without_timing, hip::capture_relaxed;
using hip::unset_read_mostly, hip::unset_preferred_location, hip::unset_accessed_by;

// HIP lets a product of sizes wrap, and leaves static shared memory out of its sum.
inline constexpr bool driver_checks_shapes = false;
// Two devices agree on it only between kernels, so their atomics on it are not atomic for both.
inline constexpr bool ordinary_memory_is_coherent = false;
// A query or wait reads the stream that the event was recorded on, even if that was destroyed.
inline constexpr bool events_read_their_stream = true;
// A prefetch on the null stream goes to the null stream of the device that it moves the memory to.
inline constexpr bool default_stream_keeps_prefetches = false;
// At exit the runtime may have shut down first, and taken everything with it.
inline constexpr Result shut_down = hip::deinitialised;
inline constexpr std::array function_attributes = {
    std::pair{CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS, hip::function_block_threads},
    std::pair{CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES, hip::function_shared_bytes},
    std::pair{CP_KERNEL_PROPERTY_REGISTERS, hip::function_registers},
    std::pair{CP_KERNEL_PROPERTY_LOCAL_BYTES, hip::function_local_bytes}};
// By cp_limit_t. A kernel's printf waits for the host to make room.
inline constexpr std::array<std::optional<int>, 3> driver_limits = {hip::stack_limit, std::nullopt,
                                                                    hip::heap_limit};

[[gnu::visibility("hidden")]] extern hip::Api api;

// Loads the runtime's library and fills `api`.
void load_driver(const std::string& library);

[[noreturn, gnu::cold]] void raise(Result result, std::string_view doing);

inline void check(Result result, const char* doing) {
  if (result != success) [[unlikely]]
    raise(result, doing);
}

inline void check_release(Result result, const char* doing) {
  if (result != shut_down) check(result, doing);
}

inline DevicePointer device_pointer(const void* pointer) { return const_cast<void*>(pointer); }

// HIP has one context for each device.
class DriverContext {
 public:
  DriverContext(const Device& device, void* native);

  const Device& device() const { return device_; }
  void* native() const { return context_; }
  static void reset_kept_lines() { runtime::not_implemented("lines that outlast their kernel"); }

  // These need the device to be current.
  void require_stream(DriverStream stream) const;
  static Result launch_with_attributes(DriverStream stream, DriverFunction function,
                                       const cp_launch_desc_t& desc);

 private:
  const Device& device_;
  void* context_ = nullptr;
};

// HIP keeps a thread's last error until the application asks for it. This removes the errors of the calls
// that are made while it lives, which libcp reports or gets over by itself. If the application has an error
// of its own waiting, one stays.
class OwnErrors {
 public:
  OwnErrors() : none_before_(api.peek_last_error() == success) {}
  OwnErrors(const OwnErrors&) = delete;
  OwnErrors& operator=(const OwnErrors&) = delete;
  ~OwnErrors() {
    if (none_before_) api.take_last_error();
  }

 private:
  bool none_before_;
};

// Prepares the thread for the runtime's calls, and restores the caller's state: it makes a device current,
// and relaxes the capture mode. In the default mode a free, a load or a query ends the application's
// captures.
class Current {
 public:
  explicit Current(const DriverContext& context) : Current(context.device().handle()) {}
  explicit Current(int device);
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();

 private:
  std::optional<OwnErrors> errors_;  // Empty until the thread is known to be allowed to call HIP.
  std::optional<int> earlier_;
  int mode_ = capture_relaxed;
};

// Launches and events are documented for the current device only.
inline bool stream_knows_context(DriverStream /*stream*/) { return false; }

// HIP defines hipStreamPerThread as this number.
inline bool is_per_thread(DriverStream stream) { return reinterpret_cast<uintptr_t>(stream) == 2; }

// Also true of the default stream while a stream that it would wait for is captured.
bool is_being_captured(DriverStream stream);
// Tells the captures of a process apart. 0 if the stream is in none.
uint64_t capture_id(DriverStream stream);
inline int capture_or_failure(DriverStream stream) { return is_being_captured(stream); }

// What stands for the application's graphs. libcp does not learn from HIP when the last executable of one is
// gone, so one object that never ends stands for all.
struct Captures {
  static runtime::CapturedGraph& graph_of(DriverStream stream);
};

// hipGraphExecUpdate would change what the launches in flight read.
inline bool update_graph(DriverGraphExec /*executable*/, DriverGraph /*graph*/) { return false; }

inline cp_mechanism_t binding_of(const build::Artifact& /*artifact*/) { return CP_MECHANISM_POINTER_SLOT; }
inline void lift_launch_limits(DriverFunction /*function*/, const Device& /*device*/, uint32_t /*bytes*/) {}

// These need a current device. A null location is the host.
inline Result enable_peer(const DriverContext& peer) { return api.peer_enable(peer.device().handle(), 0); }
hip::PointerAttributes attributes_of(const void* pointer);
void* address_for_kernels(void* pointer);
Result allocate_on_device(DevicePointer* address, size_t size, cp_access_flags_t policy);
cp_memory_info_t describe_pointer(const void* pointer);
Result advise_range(const void* pointer, size_t size, Advice advice, const Device* location);
Result prefetch_range(DriverStream stream, const void* pointer, size_t size, const Device* location);
Result copy_1d(DriverStream stream, char* to, const char* from, size_t size);
Result copy_2d(DriverStream stream, const runtime::Rows& to, const runtime::Rows& from);
DriverModule load_module(const build::Artifact& artifact, const std::map<std::string, void*>& addresses);
[[noreturn]] void raise_launch(Result result, const std::string& symbol, const cp_launch_desc_t& desc);

}  // namespace cp::gpu
