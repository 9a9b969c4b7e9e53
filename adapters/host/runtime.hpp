// The host's memory and loaded code.
#pragma once

#include <mutex>
#include <optional>

#include "runtime/runtime.hpp"
#include "targets/cpu/code.hpp"

namespace cp::host {

class Function final : public runtime::Function {
 public:
  explicit Function(const cpu::Entry& entry) : entry(entry) {}
  uint64_t property(cp_kernel_property_t property) const override;
  uint32_t occupancy(uint32_t /*block_threads*/, uint32_t /*shared_bytes*/) override { return 1; }

  const cpu::Entry& entry;
};

class Runtime final : public runtime::Runtime {
 public:
  void* allocate(cp_memory_kind_t kind, size_t size, cp_access_flags_t policy) override;
  void free(cp_memory_kind_t kind, void* pointer, size_t size) override;
  bool pools_by_default() const override;
  std::unique_ptr<runtime::SharedMemory> allocate_exportable(size_t size, cp_access_flags_t policy) override;
  std::unique_ptr<runtime::SharedMemory> open_exported(std::string_view handle, size_t size) override;
  cp_memory_info_t describe(const void* /*pointer*/) override { return {CP_MEMORY_KIND_PAGEABLE}; }

  // Kernels already reach all of the process's memory, and there is one place for it to be.
  void register_host(void* pointer, size_t size) override;
  void unregister_host(void* /*pointer*/) override {}
  void advise(const void* /*pointer*/, size_t /*size*/, cp_advice_t /*advice*/,
              const runtime::Device* /*location*/, const runtime::Context& /*context*/) override {}

  uint64_t limit(cp_limit_t which) override {
    return which == CP_LIMIT_STACK_BYTES ? cpu::max_local_bytes : UINT64_MAX;
  }

  runtime::Queue& create_queue(runtime::Context& context, uint32_t index) override;
  std::unique_ptr<runtime::Module> load(const build::Artifact& artifact,
                                        const std::map<std::string, void*>& addresses) override;

  // As on a GPU, a command's failure lasts: the device's later commands in this context are skipped, and its
  // calls fail.
  void set_fault(cp_result_t code, const char* message) noexcept;
  bool faulted() const { return faulted_; }
  void require_healthy() const;

 private:
  mutable std::mutex mutex_;
  std::atomic<bool> faulted_ = false;
  cp_result_t fault_code_ = CP_RESULT_SUCCESS;
  std::array<char, 1024> fault_message_{};
};

// Overcommit would grant more than the machine has, and kill the process when it is used.
void require_physical(size_t size);

// Backs a range with pages ahead of its use.
void populate(const void* pointer, size_t size);

}  // namespace cp::host
