// What an adapter provides for one device of a context. Arguments, features and bounds arrive checked.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "policy/syntax/ranges.hpp"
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
  // How many such blocks one compute unit can hold. The block is within the kernel's limits.
  virtual uint32_t occupancy(uint32_t block_threads, uint32_t shared_bytes) = 0;

  // Set by the runtime.
  const build::KernelInfo* info = nullptr;
  uint32_t parameter_count = 0;
  bool has_local_parameters = false;
  // The clones that run in its place for some sizes of launch, where policy lines have a range.
  std::vector<std::pair<policy::BlockRange, Function*>> ranges;
  // parameter_count, or UINT64_MAX if any is local or there are ranges: one test for all three.
  uint64_t plain_parameter_count = 0;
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

// The driver's own form of a graph. One thread at a time uses it. It may be destroyed while its launches run.
class NativeGraph {
 public:
  virtual ~NativeGraph() = default;
  // Makes the graph hold what `replay` enqueues, from its next launch on. It may keep `replay` for launch().
  // UNSUPPORTED means that the driver cannot hold a command; the runtime then replays them itself.
  virtual void capture(const std::function<void(Queue&)>& replay) = 0;
  virtual void launch(Queue& queue) = 0;
};

// While one exists, a device's kernels reach another's memory. Kernels in flight keep that access afterwards.
class PeerAccess {
 public:
  virtual ~PeerAccess() = default;
};

// This process's mapping of device memory that several processes may map. Its destructor frees or unmaps it.
class SharedMemory {
 public:
  virtual ~SharedMemory() = default;

  void* pointer = nullptr;
  std::string handle;  // For open_exported() in another process; at most 128 bytes.
};

class Runtime {
 public:
  virtual ~Runtime() = default;

  // `policy` is zero, or is for device memory and among the device's allocation_policies.
  virtual void* allocate(cp_memory_kind_t kind, size_t size, cp_access_flags_t policy) = 0;
  virtual void free(cp_memory_kind_t kind, void* pointer, size_t size) = 0;
  // If not, the device's pool starts with a limit of 0.
  virtual bool pools_by_default() const { return true; }

  virtual std::unique_ptr<SharedMemory> allocate_exportable(size_t /*size*/, cp_access_flags_t /*policy*/) {
    not_implemented("memory export");
  }
  virtual std::unique_ptr<SharedMemory> open_exported(std::string_view /*handle*/, size_t /*size*/) {
    not_implemented("memory export");
  }
  // Turns on access to the peer's memory, where the Link is `accessible` but not `free`. Several PeerAccess
  // objects may exist for one pair, also in other contexts.
  virtual std::shared_ptr<PeerAccess> reach(const std::shared_ptr<Runtime>& /*peer*/) {
    not_implemented("peer access");
  }

  // What the driver knows of an address that libcp did not allocate. The result's `device` may be null.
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

  // UINT64_MAX if no amount is fixed in advance, as where the compiler sizes the stack.
  virtual uint64_t limit(cp_limit_t /*which*/) { return UINT64_MAX; }
  // Does nothing if the limit cannot be changed.
  virtual void set_limit(cp_limit_t /*which*/, uint64_t /*value*/) {}

  // The caller owns the one reference that these return. `index` is the device's place in the context.
  virtual Queue& create_queue(Context& context, uint32_t index) = 0;
  // `priority` is from 1 to the device's limit.
  virtual Queue& create_urgent_queue(Context& /*context*/, uint32_t /*index*/, uint32_t /*priority*/) {
    not_implemented("queue priorities");
  }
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

  // Loads a binary. `addresses` has an entry for each external variable.
  virtual std::unique_ptr<Module> load(const build::Artifact& artifact,
                                       const std::map<std::string, void*>& addresses) = 0;
};

}  // namespace cp::runtime
