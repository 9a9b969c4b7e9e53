// Access to the memory of other devices and of other processes.
#include "common/runtime.hpp"

namespace cp::gpu {
namespace {

class Mapping final : public runtime::SharedMemory {
 public:
  Mapping(Runtime& runtime, bool imported) : runtime_(runtime), imported_(imported) {}

  ~Mapping() override {
    if (!pointer) return;
    runtime::finish("releasing shared memory", [&] {
      if (!imported_) return runtime_.free(CP_MEMORY_KIND_DEVICE, pointer, 0);
      const Current current(runtime_.context());
      check_release(api.ipc_close(device_pointer(pointer)), "unmapping another process's memory");
    });
  }

 private:
  Runtime& runtime_;
  bool imported_;
};

}  // namespace

runtime::Link Device::link_to(const runtime::Device& other) const {
  const int peer = static_cast<const Device&>(other).handle();
  int accessible = 0;
  int atomics = 0;
  check(api.can_access_peer(&accessible, handle(), peer), "asking about peer access");
  if (accessible) check(api.peer_attribute(&atomics, peer_atomics, handle(), peer), "asking about a peer");
  // On a device with several kinds of memory, only exportable memory is of the coherent kind.
  return {.accessible = accessible != 0,
          .atomics = atomics != 0 && ordinary_memory_is_coherent,
          .driver_stages = true,
          .exported_atomics = atomics != 0 && other.has(CP_FEATURE_ALLOCATION_POLICIES)};
}

// Turns peer access on for good. The driver has one switch for each pair of contexts and counts no users, so
// turning it off could break an application that relies on it.
std::shared_ptr<runtime::PeerAccess> Runtime::reach(const std::shared_ptr<runtime::Runtime>& peer) {
  const Current current(context_);
  const Result result = enable_peer(static_cast<Runtime&>(*peer).context());
  if (result != peer_already_enabled) check(result, "turning peer access on");
  return std::make_shared<runtime::PeerAccess>();
}

std::unique_ptr<runtime::SharedMemory> Runtime::allocate_exportable(size_t size, cp_access_flags_t policy) {
  // Round up to this, or the driver packs allocations into one block, and a handle would expose them all.
  constexpr size_t block = size_t{2} << 20;
  // Where a device has several kinds of memory, ask for the kind that is coherent while kernels run.
  if (context_.device().has(CP_FEATURE_ALLOCATION_POLICIES)) policy |= CP_ACCESS_VOLATILE;
  auto mapping = std::make_unique<Mapping>(*this, false);
  mapping->pointer = allocate(CP_MEMORY_KIND_DEVICE, (size + block - 1) / block * block, policy);
  const Current current(context_);
  IpcHandle handle{};
  check(api.ipc_export(&handle, device_pointer(mapping->pointer)), "exporting memory");
  mapping->handle.assign(reinterpret_cast<const char*>(&handle), sizeof handle);
  return mapping;
}

std::unique_ptr<runtime::SharedMemory> Runtime::open_exported(std::string_view handle, size_t /*size*/) {
  IpcHandle given{};
  handle.copy(reinterpret_cast<char*>(&given), sizeof given);
  auto mapping = std::make_unique<Mapping>(*this, true);
  const Current current(context_);
  DevicePointer address{};
  check(api.ipc_open(&address, given, ipc_enable_peer),
        "mapping another process's memory, which must not have ended or freed it,");
  mapping->pointer = reinterpret_cast<void*>(address);
  return mapping;
}

}  // namespace cp::gpu
