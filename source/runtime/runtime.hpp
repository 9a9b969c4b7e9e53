// What an adapter provides for one device of a context. The runtime has checked arguments, features and
// bounds.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "runtime/device.hpp"

namespace cp::runtime {

class Context;
class Event;
class Queue;

// One kernel of a loaded binary.
class Function {
 public:
  virtual ~Function() = default;
  virtual uint64_t property(cp_kernel_property_t property) const = 0;
  // The block fits the kernel's limits.
  virtual uint32_t occupancy(uint32_t block_threads, uint32_t shared_bytes) = 0;

  // Set by the runtime.
  const build::KernelInfo* info = nullptr;
  uint32_t parameter_count = 0;
  bool has_local_parameters = false;
  uint64_t plain_parameter_count = 0;  // Both in one test: more than any launch has, if some are local.
};

// A loaded binary. The runtime ends it only after the commands that use it.
class Module {
 public:
  virtual ~Module() = default;
  virtual std::unique_ptr<Function> function(const build::KernelInfo& kernel) = 0;
  virtual void* variable(const std::string& symbol) = 0;
  // How external variables are reached.
  virtual cp_mechanism_t binding() const = 0;
};

// The driver's own form of a graph. One thread at a time uses it, and it may end while it runs.
class NativeGraph {
 public:
  virtual ~NativeGraph() = default;
  // Makes it hold what `replay` enqueues, from its next launch on. It may keep `replay` to call in launch().
  // UNSUPPORTED says that the driver's graphs cannot hold one of the commands, and the runtime replays them.
  virtual void capture(const std::function<void(Queue&)>& replay) = 0;
  virtual void launch(Queue& queue) = 0;
};

// While one exists, a device's kernels reach the memory of another. Those in flight do so after its end too.
class PeerAccess {
 public:
  virtual ~PeerAccess() = default;
};

// This process's mapping of device memory that several may map. Its end frees or unmaps it.
class SharedMemory {
 public:
  virtual ~SharedMemory() = default;

  void* pointer = nullptr;
  std::string handle;  // For open_exported() in another process; at most 128 bytes.
};

class Runtime {
 public:
  virtual ~Runtime() = default;

  // A policy is among the device's allocation_policies, and for device memory.
  virtual void* allocate(cp_memory_kind_t kind, size_t size, cp_access_flags_t policy) = 0;
  virtual void free(cp_memory_kind_t kind, void* pointer, size_t size) = 0;

  virtual std::unique_ptr<SharedMemory> allocate_exportable(size_t /*size*/, cp_access_flags_t /*policy*/) {
    not_implemented("memory export");
  }
  virtual std::unique_ptr<SharedMemory> open_exported(std::string_view /*handle*/, size_t /*size*/) {
    not_implemented("memory export");
  }
  // For a link that is accessible and not free. Several may exist for one pair, also in other contexts.
  virtual std::shared_ptr<PeerAccess> reach(const std::shared_ptr<Runtime>& /*peer*/) {
    not_implemented("peer access");
  }

  // What the driver knows of an address that libcp did not allocate. `device` is its adapter's, or null.
  virtual cp_memory_info_t describe(const void* pointer) = 0;

  // The registration holds for every device of the adapter.
  virtual void register_host(void* /*pointer*/, size_t /*size*/) { not_implemented("host registration"); }
  virtual void unregister_host(void* /*pointer*/) { not_implemented("host registration"); }

  // A null location is the host.
  virtual void advise(const void* /*pointer*/, size_t /*size*/, cp_advice_t /*advice*/,
                      const Device* /*location*/, const Context& /*context*/) {
    not_implemented("memory advice");
  }

  virtual void reset_kept_lines() { not_implemented("lines that outlast their kernel"); }

  // These return one reference. `index` is the device's place in the context.
  virtual Queue& create_queue(Context& context, uint32_t index) = 0;
  virtual Queue& import_queue(Context& /*context*/, uint32_t /*index*/, void* /*native*/) {
    not_implemented("native queues");
  }
  virtual Event& import_event(Context& /*context*/, uint32_t /*index*/, void* /*native*/,
                              cp_event_flags_t /*flags*/) {
    not_implemented("native events");
  }
  virtual void* native() const { not_implemented("native contexts"); }

  // Null if the driver has no graphs; the runtime then replays command by command.
  virtual std::unique_ptr<NativeGraph> create_graph(Context& /*context*/, uint32_t /*index*/) {
    return nullptr;
  }

  // `addresses` has one for each external variable.
  virtual std::unique_ptr<Module> load(const build::Artifact& artifact,
                                       const std::map<std::string, void*>& addresses) = 0;
};

}  // namespace cp::runtime
