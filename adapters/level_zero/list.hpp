// A command list whose commands run in order: a queue's, or a graph's.
#pragma once

#include <mutex>

#include "core/program.hpp"
#include "level_zero/driver.hpp"

namespace cp::level_zero {

// Any thread may call any of these.
class List {
 public:
  List() = default;
  List(const List&) = delete;
  List& operator=(const List&) = delete;
  virtual ~List() = default;

  ze_command_list_handle_t handle() const { return handle_; }

  // `command` takes the list's handle and returns the driver's result. A barrier follows it, since the
  // commands of a list may otherwise overlap. `program` and `object` live until the command ends.
  template <class Command>
  void append(std::string_view what, Command command, core::Program* program = nullptr,
              const std::shared_ptr<const void>& object = nullptr) {
    const std::scoped_lock lock(mutex_);
    check(command(handle_), what);
    end_command(program, object);
  }

  virtual void wait() = 0;

 protected:
  // These need the lock.
  virtual void end_command(core::Program* program, const std::shared_ptr<const void>& object) = 0;
  void barrier(ze_event_handle_t signal, const char* what) const {
    check(ze.CommandListAppendBarrier(handle_, signal, 0, nullptr), what);
  }

  ze_command_list_handle_t handle_ = nullptr;
  std::mutex mutex_;
};

}  // namespace cp::level_zero
