// Events and their pools.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "stand_in.hpp"

namespace stand_in {

struct Pool {
  ze_event_pool_desc_t desc;
  std::atomic<int> events = 0;
};

class Event {
 public:
  explicit Event(Pool& pool) : pool_(pool) { ++pool_.events; }
  ~Event() {
    reset();
    --pool_.events;
  }

  // A command that signals it or waits for it was appended.
  void claim() {
    const std::scoped_lock lock(mutex_);
    ++commands_;
  }

  void signal(bool by_command) {
    const std::scoped_lock lock(mutex_);
    require(!signalled_, "an event is signalled twice with no reset");
    signalled_ = true;
    ticks_ = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(100);
    ticks_ &= UINT32_MAX >> (32 - timestamp_bits());
    commands_ -= by_command;
    changed_.notify_all();
  }

  void wait(bool by_command) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return signalled_; });
    commands_ -= by_command;
  }

  ze_result_t wait_at_most(uint64_t nanoseconds) {
    if (nanoseconds == UINT64_MAX) return wait(false), success;
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, std::chrono::nanoseconds(nanoseconds), [&] { return signalled_; })
               ? success
               : ZE_RESULT_NOT_READY;
  }

  void reset() {
    const std::scoped_lock lock(mutex_);
    require(commands_ == 0, "an event is reset or destroyed while a command still uses it");
    signalled_ = false;
  }

  ze_result_t status() {
    const std::scoped_lock lock(mutex_);
    return signalled_ ? success : ZE_RESULT_NOT_READY;
  }

  ze_result_t timestamp(ze_kernel_timestamp_result_t& stamp) {
    require(pool_.desc.flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, "the event's pool has no timestamps");
    if (status() == success) stamp = {{ticks_, ticks_}, {ticks_, ticks_}};
    return status();
  }

 private:
  Pool& pool_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool signalled_ = false;
  int commands_ = 0;
  uint32_t ticks_ = 0;
};

}  // namespace stand_in
