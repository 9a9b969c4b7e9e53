// A thread that runs a queue's host functions, for drivers that have no command for them.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

namespace cp::runtime {

// A `Call` waits for the queue to reach it, runs the function and lets the queue go on. It must not throw.
// The thread starts with the first call, and makes those that are left before it ends.
template <class Call>
class HostThread {
 public:
  // `pause_queue` fills in a call and makes the queue wait for it. Nothing can fail after it has returned,
  // since the queue would then never go on.
  void add(const auto& pause_queue) {
    const std::scoped_lock lock(mutex_);
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
    std::list<Call> next(1);
    pause_queue(next.front());
    calls_.splice(calls_.end(), next);
    added_.notify_one();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (added_.wait(lock, stop, [&] { return !calls_.empty(); })) {
      const Call call = std::move(calls_.front());
      calls_.pop_front();
      lock.unlock();
      call();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::list<Call> calls_;
  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace cp::runtime
