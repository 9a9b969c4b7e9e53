#include "runtime.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "runtime/memory/ranges.hpp"

namespace cp::host {
namespace {

constexpr size_t alignment = 256;
constexpr size_t huge_page = size_t{2} << 20;

class Module final : public runtime::Module {
 public:
  explicit Module(std::unique_ptr<cpu::Code> code) : code_(std::move(code)) {}

  std::unique_ptr<runtime::Function> function(const build::KernelInfo& kernel) override {
    return std::make_unique<Function>(code_->entry(kernel.symbol));
  }
  void* variable(const std::string& symbol) override { return code_->variable(symbol); }
  cp_mechanism_t binding() const override { return CP_MECHANISM_POINTER_SLOT; }

 private:
  std::unique_ptr<cpu::Code> code_;
};

// The whole pages that hold a range.
std::pair<void*, size_t> pages_of(const void* pointer, size_t size) {
  const size_t before = runtime::address_of(pointer) % sysconf(_SC_PAGESIZE);
  return {reinterpret_cast<void*>(runtime::address_of(pointer) - before), size + before};
}

}  // namespace

uint64_t Function::property(cp_kernel_property_t property) const {
  if (property == CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS) return entry.max_threads();
  if (property == CP_KERNEL_PROPERTY_STATIC_SHARED_BYTES) return entry.static_shared_bytes();
  if (property == CP_KERNEL_PROPERTY_MAX_DYNAMIC_SHARED_BYTES)
    return cpu::max_shared_bytes - entry.static_shared_bytes();
  return 0;
}

void require_physical(size_t size) {
  const auto physical = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (size > physical)
    fail(CP_RESULT_ERROR_OUT_OF_MEMORY, "cannot allocate ", size, " bytes on a host with ", physical);
}

void* Runtime::allocate(cp_memory_kind_t /*kind*/, size_t size, cp_access_flags_t /*policy*/) {
  void* pointer = nullptr;
  const bool large = size >= 2 * huge_page;
  require_physical(size);
  if (posix_memalign(&pointer, large ? huge_page : alignment, size) != 0)
    fail(CP_RESULT_ERROR_OUT_OF_MEMORY, "cannot allocate ", size, " bytes on the host");
  if (large) madvise(pointer, size, MADV_HUGEPAGE);
  return pointer;
}

void Runtime::free(cp_memory_kind_t /*kind*/, void* pointer, size_t /*size*/) { std::free(pointer); }

// An application's AddressSanitizer must see each allocation's own size, and each free. Where libcp itself is
// built with the sanitizer, the pool is a part of what is being checked.
bool Runtime::pools_by_default() const {
#ifdef CP_SANITIZED
  return true;
#else
  return !cpu::has_sanitizer();
#endif
}

void Runtime::register_host(void* pointer, size_t size) {
  const auto [start, length] = pages_of(pointer, size);
  if (msync(start, length, MS_ASYNC) != 0) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the ", size, " bytes at ", pointer, " are not all mapped");
  }
}

void populate(const void* pointer, size_t size) {
  const auto [start, length] = pages_of(pointer, size);
  if (madvise(start, length, MADV_POPULATE_WRITE) != 0) madvise(start, length, MADV_WILLNEED);
}

std::unique_ptr<runtime::Module> Runtime::load(const build::Artifact& artifact,
                                               const std::map<std::string, void*>& addresses) {
  return std::make_unique<Module>(cpu::load(artifact, addresses));
}

void Runtime::set_fault(cp_result_t code, const char* message) noexcept {
  const std::scoped_lock lock(mutex_);
  if (faulted_) return;
  fault_code_ = code;
  std::snprintf(fault_message_.data(), fault_message_.size(), "%s", message);
  faulted_ = true;
}

void Runtime::require_healthy() const {
  if (faulted_) fail(fault_code_, fault_message_.data());
}

}  // namespace cp::host
