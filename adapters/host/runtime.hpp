// The host's memory and loaded code.
#pragma once

#include <mutex>
#include <optional>

#include "code.hpp"
#include "core/runtime.hpp"

namespace cp::host {

class Function final : public core::Function {
 public:
  explicit Function(const Entry& entry) : entry(entry) {}
  uint64_t property(cp_kernel_property_t property) const override;
  uint32_t occupancy(uint32_t /*block_threads*/, uint32_t /*shared_bytes*/) override { return 1; }

  const Entry& entry;
};

class Runtime final : public core::Runtime {
 public:
  void* allocate(cp_memory_kind_t kind, size_t size, cp_access_flags_t policy) override;
  void free(cp_memory_kind_t kind, void* pointer, size_t size) override;
  std::unique_ptr<core::SharedMemory> allocate_exportable(size_t size, cp_access_flags_t policy) override;
  std::unique_ptr<core::SharedMemory> open_exported(std::string_view handle, size_t size) override;
  cp_memory_info_t describe(const void* /*pointer*/) override { return {CP_MEMORY_KIND_PAGEABLE}; }

  // Kernels already reach all of the process's memory, and there is one place for it to be.
  void register_host(void* pointer, size_t size) override;
  void unregister_host(void* /*pointer*/) override {}
  void advise(const void* /*pointer*/, size_t /*size*/, cp_advice_t /*advice*/,
              const core::Device* /*location*/, const core::Context& /*context*/) override {}

  core::Queue& create_queue(core::Context& context, uint32_t index) override;
  std::unique_ptr<core::Module> load(const core::Artifact& artifact,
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
