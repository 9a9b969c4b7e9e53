// One device of a context: its memory, and the makers of its queues and modules.
#pragma once

#include "level_zero/command_list.hpp"
#include "level_zero/device.hpp"
#include "level_zero/timing.hpp"
#include "runtime/context.hpp"
#include "targets/spirv/messages.hpp"

namespace cp::level_zero {

class Runtime final : public runtime::Runtime {
 public:
  Runtime(Device& device, ze_context_handle_t context)
      : device_(device), context_(context), events_(context), timekeeper_(device.facts()) {}

  Device& device() const { return device_; }
  ze_context_handle_t context() const { return context_; }
  EventPools& events() { return events_; }
  Timekeeper& timekeeper() { return timekeeper_; }
  spirv::Messages& messages() { return messages_; }
  // The address of their mailbox, for a module that prints or asserts.
  void* mailbox();

  // A list on any of the driver's devices, for work that is of no queue.
  CommandList& service_list(const Device& where);
  // Pinned memory for the adapter's own use.
  std::shared_ptr<char> pinned(size_t size);

  // Runs a command on a service list, and waits for it.
  void run(const Device& where, std::string_view what, const List::Command& command) {
    CommandList& list = service_list(where);
    list.append(what, command, {});
    list.wait();
  }

  // The managed memory of this native context that the driver moves when it is given a command.
  std::vector<ManagedMemory::Allocation> moving_allocations() const;
  // For commands that the driver was given before the host had finished with that memory.
  void move_managed_to_device();
  bool is_pinned_managed(const void* pointer) const;
  // For device memory. Driver::peer_memory must be told when it is freed.
  void map_for_peers(void* pointer, size_t size);

  // `extensions` is the driver's chain of them.
  void* allocate_with(cp_memory_kind_t kind, size_t size, cp_access_flags_t policy, const void* extensions);
  void* allocate(cp_memory_kind_t kind, size_t size, cp_access_flags_t policy) override {
    return allocate_with(kind, size, policy, nullptr);
  }
  std::unique_ptr<runtime::SharedMemory> allocate_exportable(size_t size, cp_access_flags_t policy) override;
  std::unique_ptr<runtime::SharedMemory> open_exported(std::string_view handle, size_t size) override;
  void free(cp_memory_kind_t kind, void* pointer, size_t size) override;
  cp_memory_info_t describe(const void* pointer) override;
  // Offered only where kernels reach all host memory already.
  void register_host(void* /*pointer*/, size_t /*size*/) override {}
  void unregister_host(void* /*pointer*/) override {}
  void advise(const void* pointer, size_t size, cp_advice_t advice, const runtime::Device* location,
              const runtime::Context& context) override;

  uint64_t limit(cp_limit_t which) override;

  runtime::Queue& create_queue(runtime::Context& context, uint32_t index) override;
  runtime::Queue& create_urgent_queue(runtime::Context& context, uint32_t index, uint32_t priority) override;
  runtime::Queue& import_queue(runtime::Context& context, uint32_t index, void* native) override;
  runtime::Event& import_event(runtime::Context& context, uint32_t index, void* native,
                               cp_event_flags_t flags) override;
  std::unique_ptr<runtime::NativeGraph> create_graph(runtime::Context& context, uint32_t index) override;
  void* native() const override { return context_; }

  std::unique_ptr<runtime::Module> load(const build::Artifact& artifact,
                                        const std::map<std::string, void*>& addresses) override;

 private:
  std::shared_ptr<CommandList> make_list(ze_command_list_handle_t imported, bool urgent = false) {
    return std::make_shared<CommandList>(context_, device_, events_, imported, urgent);
  }

  Device& device_;
  ze_context_handle_t context_;
  EventPools events_;
  Timekeeper timekeeper_;
  spirv::Messages messages_;
  std::mutex mutex_;
  std::map<const Device*, CommandList> service_lists_;
  std::weak_ptr<CommandList> default_list_;  // The queues that imported NULL own it.
};

}  // namespace cp::level_zero
