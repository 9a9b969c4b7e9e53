// An immediate command list whose commands run in order, and what they need until they end.
#pragma once

#include "level_zero/backlog.hpp"

namespace cp::level_zero {

class Device;

// Any thread may call any of these. If a command was appended and cannot be kept track of, it has ended when
// the failure is thrown.
//
// A list is shared once the application has its handle, and may therefore append commands of its own.
class CommandList final : public List {
 public:
  // The two events around a host function: the list has stopped, and it may go on.
  struct Pause {
    std::shared_ptr<Signal> stopped;
    std::shared_ptr<Signal> resume;
  };

  // Makes a list unless `imported` is one.
  CommandList(ze_context_handle_t context, const Device& device, EventPools& pools,
              ze_command_list_handle_t imported, bool urgent = false);
  ~CommandList() override;

  void append(std::string_view what, const Command& command, const Needs& needs) override;

  // An event for the end of the commands so far.
  std::shared_ptr<Signal> mark(bool timed);
  void wait_for(const std::shared_ptr<Signal>& signal);
  // Holds back later commands until resume(). `failure` is why the host function did not run, or null.
  Pause pause();
  void resume(const Pause& pause, const std::exception_ptr& failure) {
    backlog_.resume(*pause.resume, failure);
  }
  // Signals `start`, calls `submit` for work that waits for that and signals `end`, and waits for it. `work`
  // owns all three. The result is an event for when the list has gone on.
  std::shared_ptr<Signal> hand_over(const Signal& start, const Command& submit, const Signal& end,
                                    std::shared_ptr<const void> work);

  void wait() override;
  bool is_done();
  // The handle, for the application.
  ze_command_list_handle_t share();

 private:
  // The commands up to a mark.
  struct Batch {
    std::shared_ptr<Signal> end;
    std::vector<std::shared_ptr<const void>> objects;
  };
  class Lock;

  // These need the lock.
  void call_driver(std::string_view what, const Command& command);
  void issue(Backlog::Step step);
  void drain() noexcept;
  template <class Work>
  auto or_drain(Work work);
  void append_wait(const std::shared_ptr<Signal>& signal);
  void limit_batch();
  std::shared_ptr<Signal> end_batch(bool timed);
  void retire();

  EventPools& pools_;
  Signal reserve_;  // For drain(), which must not depend on getting one.
  Owned<ze_command_list_handle_t, &Api::CommandListDestroy> owned_;
  std::mutex mutex_;
  std::list<Batch> running_;
  std::list<Batch> ended_;  // Released when the lock is.
  Batch open_;
  bool unmarked_ = false;  // Whether libcp has appended commands since the last mark.
  bool shared_;
  Backlog backlog_{*this};
};

}  // namespace cp::level_zero
