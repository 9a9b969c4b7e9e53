// The driver's events, which are made in pools and used again.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>

#include "level_zero/driver.hpp"

namespace cp::level_zero {

class Backlog;
class EventPools;

// One use of an event. It must outlive the commands that signal it or wait for it.
class Signal {
 public:
  Signal(EventPools& pools, bool timed);
  explicit Signal(ze_event_handle_t imported) : handle_(imported) {}
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal();

  ze_event_handle_t handle() const { return handle_; }
  bool is_imported() const { return pools_ == nullptr; }
  void wait();
  bool wait_at_most(std::chrono::nanoseconds patience);
  bool is_done() { return wait_at_most({}); }
  // For an event of libcp's own, when a later one of its list is done.
  void assume_done() { done_ = true; }

  // An event is withheld while the driver knows nothing that will signal it: its command is in `holder`, or,
  // where that is null, it waits for a host function to end. holder() needs the backlogs' lock.
  void withhold(Backlog* holder);
  void release();
  bool is_withheld() const { return withheld_; }
  Backlog* holder() const { return holder_; }
  // Whether the driver was given a wait for the event while it was withheld, and so later commands too.
  bool was_forced() const { return forced_; }
  void note_forced() { forced_ = true; }

  // For an event that is done: throws `failure`, that of an earlier command which had been held back.
  void require_no_failure() const {
    if (failure) std::rethrow_exception(failure);
  }
  std::exception_ptr failure;

 private:
  EventPools* pools_ = nullptr;
  bool timed_ = false;
  ze_event_handle_t handle_;
  std::atomic<bool> done_ = false;
  std::atomic<bool> withheld_ = false;
  std::atomic<bool> forced_ = false;
  Backlog* holder_ = nullptr;
};

// The events serve every device of the context.
class EventPools {
 public:
  explicit EventPools(ze_context_handle_t context) : context_(context) {}

  ze_event_handle_t take(bool timed);
  void give_back(ze_event_handle_t event, bool timed);

 private:
  void grow(bool timed);

  ze_context_handle_t context_;
  std::mutex mutex_;
  std::vector<Owned<ze_event_pool_handle_t, &Api::EventPoolDestroy>> pools_;
  std::vector<Owned<ze_event_handle_t, &Api::EventDestroy>> events_;
  std::array<std::vector<ze_event_handle_t>, 2> spare_;
};

}  // namespace cp::level_zero
