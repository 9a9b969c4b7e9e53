// An immediate command list whose commands run in order, and what they need until they end.
#pragma once

#include <deque>

#include "core/program.hpp"
#include "level_zero/events.hpp"

namespace cp::level_zero {

class Device;

// Any thread may call any of these.
class CommandList {
 public:
  // Makes a list unless `imported` is one.
  CommandList(ze_context_handle_t context, const Device& device, EventPools& pools,
              ze_command_list_handle_t imported);
  CommandList(const CommandList&) = delete;
  CommandList& operator=(const CommandList&) = delete;
  ~CommandList();

  ze_command_list_handle_t handle() const { return handle_; }

  // `command` takes the list's handle and returns the driver's result. A barrier follows it, since the
  // commands of a list may otherwise overlap. `program` lives until the command ends.
  template <class Command>
  void append(std::string_view what, Command command, core::Program* program = nullptr) {
    const std::scoped_lock lock(mutex_);
    check(command(handle_), what);
    end_command(program);
  }

  // These keep something alive until the commands so far have ended.
  void hold(std::shared_ptr<const void> object);
  void hold(core::Program& program);

  // An event for the end of the commands so far.
  std::shared_ptr<Signal> mark(bool timed);
  void wait_for(const std::shared_ptr<Signal>& signal);
  // Stops the list. The first event says that it has stopped, and the second lets it go on.
  std::pair<std::shared_ptr<Signal>, std::shared_ptr<Signal>> pause();

  void wait();
  bool is_done();

 private:
  // The commands up to a mark.
  struct Batch {
    std::shared_ptr<Signal> end;
    std::vector<std::shared_ptr<const void>> objects;
    std::vector<core::Ref<core::Program>> programs;
  };

  // These need the lock.
  void end_command(core::Program* program);
  void keep(core::Program& program);
  void append_wait(const std::shared_ptr<Signal>& signal);
  void limit_batch();
  std::shared_ptr<Signal> end_batch(bool timed);
  void retire();

  EventPools& pools_;
  Owned<ze_command_list_handle_t, &Api::CommandListDestroy> owned_;
  ze_command_list_handle_t handle_;
  std::mutex mutex_;
  std::deque<Batch> running_;
  Batch open_;
  bool unmarked_;  // Whether there may be commands after the last mark.
};

}  // namespace cp::level_zero
