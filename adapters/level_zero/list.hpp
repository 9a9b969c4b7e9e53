// A command list whose commands run in order: a queue's, or a graph's.
#pragma once

#include <functional>
#include <memory>

#include "level_zero/driver.hpp"

namespace cp::level_zero {

class List {
 public:
  // Appends one command to the driver's list, and returns the driver's result.
  using Command = std::function<ze_result_t(ze_command_list_handle_t)>;

  // What a command needs after the call that appends it has returned.
  struct Needs {
    std::shared_ptr<const void> object;  // It lives until the command ends.
    // A list may call a copy of the command later, on another thread. For a command that refers to its
    // caller's data, this makes one that does not.
    std::function<Command()> make_lasting;
  };

  List() = default;
  List(const List&) = delete;
  List& operator=(const List&) = delete;
  virtual ~List() = default;

  ze_command_list_handle_t handle() const { return handle_; }

  // `what` is a literal. A barrier follows the command, since those of a list may otherwise overlap.
  virtual void append(std::string_view what, const Command& command, const Needs& needs) = 0;
  virtual void wait() = 0;

 protected:
  // `signal` may be null.
  static Command barrier(ze_event_handle_t signal) {
    return
        [=](ze_command_list_handle_t list) { return ze.CommandListAppendBarrier(list, signal, 0, nullptr); };
  }
  static Command wait_on(ze_event_handle_t event) {
    return [=](ze_command_list_handle_t list) mutable {
      return ze.CommandListAppendWaitOnEvents(list, 1, &event);
    };
  }

  ze_command_list_handle_t handle_ = nullptr;
};

}  // namespace cp::level_zero
