// Memory of other devices and of other processes.
#include <map>

#include "gpu/graph.hpp"
#include "gpu/runtime.hpp"

namespace cp::gpu {
namespace {

// The driver has one switch for each pair of its contexts, which all of libcp's contexts share with the
// caller.
class PeerAccess final : public core::PeerAccess {
 public:
  PeerAccess(std::shared_ptr<Runtime> runtime, std::shared_ptr<Runtime> peer)
      : runtime_(std::move(runtime)), peer_(std::move(peer)) {
    const std::scoped_lock lock(switches().mutex);
    Switch& own = switches().all[key()];
    if (own.holders == 0) {
      const Current current(runtime_->context());
      const Result result = enable_peer(peer_->context());
      own.was_on = result == peer_already_enabled;
      if (!own.was_on) check(result, "turning peer access on");
    }
    ++own.holders;
  }

  ~PeerAccess() override {
    core::finish("turning peer access off", [&] {
      const std::scoped_lock lock(switches().mutex);
      Switch& own = switches().all.at(key());
      if (--own.holders > 0 || own.was_on) return;
      const Current current(runtime_->context());
      const Result waited = wait_for_device();
      check_release(disable_peer(peer_->context()), "disabling a peer");
      check_release(waited, "waiting for a device");
    });
  }

 private:
  using Key = std::pair<void*, void*>;
  struct Switch {
    size_t holders = 0;
    bool was_on = false;  // Someone else turned it on, and relies on that.
  };
  struct Switches {
    std::mutex mutex;
    std::map<Key, Switch> all;
  };

  static Switches& switches() {
    static auto& all = *new Switches;  // Never destroyed: a static object may release a context.
    return all;
  }
  Key key() const { return {runtime_->native(), peer_->native()}; }

  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Runtime> peer_;
};

class Mapping final : public core::SharedMemory {
 public:
  Mapping(Runtime& runtime, bool imported) : runtime_(runtime), imported_(imported) {}

  ~Mapping() override {
    if (!pointer) return;
    core::finish("releasing shared memory", [&] {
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

core::Link Device::link_to(const core::Device& other) const {
  const int peer = static_cast<const Device&>(other).handle();
  int accessible = 0;
  int atomics = 0;
  check(api.can_access_peer(&accessible, handle(), peer), "asking about peer access");
  if (accessible) check(api.peer_attribute(&atomics, peer_atomics, handle(), peer), "asking about a peer");
  return {.accessible = accessible != 0, .atomics = atomics != 0, .driver_stages = true};
}

std::shared_ptr<core::PeerAccess> Runtime::reach(const std::shared_ptr<core::Runtime>& peer) {
  return std::make_shared<PeerAccess>(shared_from_this(), std::static_pointer_cast<Runtime>(peer));
}

std::unique_ptr<core::SharedMemory> Runtime::allocate_exportable(size_t size, cp_access_flags_t policy) {
  // The driver packs smaller allocations into one block, and a handle would show the importer all of them.
  constexpr size_t block = size_t{2} << 20;
  // A device that has several kinds of memory gives one that is coherent while kernels run.
  if (context_.device().has(CP_FEATURE_ALLOCATION_POLICIES)) policy |= CP_ACCESS_VOLATILE;
  auto mapping = std::make_unique<Mapping>(*this, false);
  mapping->pointer = allocate(CP_MEMORY_KIND_DEVICE, (size + block - 1) / block * block, policy);
  const Current current(context_);
  IpcHandle handle{};
  check(api.ipc_export(&handle, device_pointer(mapping->pointer)), "exporting memory");
  mapping->handle.assign(reinterpret_cast<const char*>(&handle), sizeof handle);
  return mapping;
}

std::unique_ptr<core::SharedMemory> Runtime::open_exported(std::string_view handle, size_t /*size*/) {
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
