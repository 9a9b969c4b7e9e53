// The host's side of printf and assert. Kernels write messages into a mailbox in pinned memory, which is an
// external variable of their module. An adapter has one for each device of a context, and empties it whenever
// it has waited.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

namespace cp::spirv {

struct Mailbox;

inline constexpr const char* mailbox_symbol = "__cp_mailbox";

// Any thread may call any of these.
class Messages {
 public:
  using Allocate = std::function<std::shared_ptr<void>(size_t)>;

  // The address of the variable. The first call allocates pinned memory, and device memory that holds zeros.
  void* mailbox(const Allocate& pinned, const Allocate& device_zeros);

  // Writes what kernels have printed so far to the standard output. Returns whether an assertion has failed
  // or a kernel has trapped, ever.
  bool print() { return mailbox_.load(std::memory_order_acquire) && read(); }

  // The same, but such a fault fails with DEVICE_FAULT.
  void deliver() {
    if (print()) report_fault();
  }

 private:
  bool read();
  [[noreturn]] void report_fault() const;

  std::mutex mutex_;
  std::shared_ptr<void> pinned_;
  std::shared_ptr<void> counts_;
  std::atomic<Mailbox*> mailbox_ = nullptr;
  std::string fault_;
};

}  // namespace cp::spirv
