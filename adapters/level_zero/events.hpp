// The driver's events, which are made in pools and used again.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "level_zero/driver.hpp"

namespace cp::level_zero {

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
  void wait();
  bool is_done();
  // For an event of libcp's own, when a later one of its list is done.
  void assume_done() { done_ = true; }

 private:
  EventPools* pools_ = nullptr;
  bool timed_ = false;
  ze_event_handle_t handle_;
  std::atomic<bool> done_ = false;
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
