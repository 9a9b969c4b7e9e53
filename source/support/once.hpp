#pragma once

#include <mutex>

namespace cp {

// Runs work until it first returns. After work that throws, std::call_once can hang: it does under TSan.
class Once {
 public:
  template <class Work>
  void run(const Work& work) {
    const std::lock_guard lock(mutex_);
    if (done_) return;
    work();
    done_ = true;
  }

 private:
  std::mutex mutex_;
  bool done_ = false;
};

}  // namespace cp
