// Holds a queue back for as long as a test needs.
#pragma once

#include <cp/cp.hpp>
#include <future>

#include "catch.hpp"

// A host function that holds its queue until open(). It gives up after a while, so that a hang is a failure.
class Gate {
 public:
  explicit Gate(cp_queue_handle_t queue) : queue_(queue) {
    const auto wait = [](void* data) {
      auto& gate = *static_cast<Gate*>(data);
      gate.gave_up_ = gate.opened_.wait_for(std::chrono::seconds(20)) == std::future_status::timeout;
    };
    cp::check(cpEnqueueHostFunction(queue, wait, this));
  }
  ~Gate() {
    open();
    CHECK(cpQueueWait(queue_) == CP_RESULT_SUCCESS);
    CHECK_FALSE(gave_up_);
  }

  void open() {
    std::call_once(once_, [&] { open_.set_value(); });
  }

 private:
  cp_queue_handle_t queue_;
  std::once_flag once_;
  std::promise<void> open_;
  std::future<void> opened_ = open_.get_future();
  std::atomic<bool> gave_up_ = false;
};
