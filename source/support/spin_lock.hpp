#pragma once

#include <atomic>
#include <thread>

namespace cp {

// For a few dozen instructions on a hot path: uncontended, it costs one atomic operation where a mutex costs
// two.
class SpinLock {
 public:
  void lock() noexcept {
    while (held_.exchange(true, std::memory_order_acquire)) {
      while (held_.load(std::memory_order_relaxed)) std::this_thread::yield();
    }
  }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

}  // namespace cp
