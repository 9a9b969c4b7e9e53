// One device of a libcp context.
#pragma once

#include <set>

#include "opencl/device.hpp"
#include "runtime/runtime.hpp"
#include "targets/spirv/messages.hpp"

namespace cp::opencl {

class Runtime final : public runtime::Runtime {
 public:
  Runtime(Device& device, std::shared_ptr<Heap> heap) : device_(device), heap_(std::move(heap)) {}

  Device& device() const { return device_; }
  Heap& heap() const { return *heap_; }
  spirv::Messages& messages() { return messages_; }
  // The address of their mailbox, for a module that prints or asserts.
  void* mailbox();

  void* allocate(cp_memory_kind_t kind, size_t size, cp_access_flags_t policy) override;
  void free(cp_memory_kind_t kind, void* pointer, size_t size) override;
  cp_memory_info_t describe(const void* pointer) override;

  // Only a device that reaches all host memory has the feature, so there is nothing to tell the driver.
  void register_host(void* /*pointer*/, size_t /*size*/) override {}
  void unregister_host(void* /*pointer*/) override {}

  uint64_t limit(cp_limit_t which) override;

  runtime::Queue& create_queue(runtime::Context& context, uint32_t index) override;
  runtime::Queue& import_queue(runtime::Context& context, uint32_t index, void* native) override;
  runtime::Event& import_event(runtime::Context& context, uint32_t index, void* native,
                               cp_event_flags_t flags) override;
  std::unique_ptr<runtime::NativeGraph> create_graph(runtime::Context& context, uint32_t index) override;
  void* native() const override { return heap_->context(); }

  std::unique_ptr<runtime::Module> load(const build::Artifact& artifact,
                                        const std::map<std::string, void*>& addresses) override;

  Owned<cl_command_queue> make_queue() const;

  // The queues that are in use, and waiting for all of them.
  void add_queue(cl_command_queue queue);
  void remove_queue(cl_command_queue queue);
  void wait_for_queues();

 private:
  Device& device_;
  std::shared_ptr<Heap> heap_;
  spirv::Messages messages_;
  std::mutex mutex_;
  std::multiset<cl_command_queue> queues_;
  Owned<cl_command_queue> default_queue_;  // OpenCL has none of its own.
};

}  // namespace cp::opencl
