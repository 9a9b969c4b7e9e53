// An immediate command list whose commands run in order, and what they need until they end.
#pragma once

#include <deque>
#include <functional>

#include "level_zero/events.hpp"
#include "level_zero/list.hpp"

namespace cp::level_zero {

class Device;

// If a command was appended and cannot be kept track of, it has ended when the failure is thrown.
class CommandList final : public List {
 public:
  // Makes a list unless `imported` is one.
  CommandList(ze_context_handle_t context, const Device& device, EventPools& pools,
              ze_command_list_handle_t imported);
  ~CommandList() override;

  // Keeps it alive until the commands so far have ended.
  void hold(core::Program& program);

  // An event for the end of the commands so far.
  std::shared_ptr<Signal> mark(bool timed);
  void wait_for(const std::shared_ptr<Signal>& signal);
  // Stops the list. The first event says that it has stopped, and the second lets it go on.
  std::pair<std::shared_ptr<Signal>, std::shared_ptr<Signal>> pause();
  // Signals `start`, calls `submit` for work that waits for that and signals `end`, and waits for it. `work`
  // owns both. The result is an event for when the list has gone on.
  std::shared_ptr<Signal> hand_over(const Signal& start, const std::function<void()>& submit,
                                    const Signal& end, std::shared_ptr<const void> work);

  void wait() override;
  bool is_done();

 private:
  // The commands up to a mark.
  struct Batch {
    std::shared_ptr<Signal> end;
    std::vector<std::shared_ptr<const void>> objects;
    std::vector<core::Ref<core::Program>> programs;
  };

  // These need the lock.
  void drain() noexcept;
  template <class Work>
  auto or_drain(Work work);
  void end_command(core::Program* program, const std::shared_ptr<const void>& object) override;
  void keep(core::Program& program);
  void append_wait(const Signal& signal, std::shared_ptr<const void> owner);
  void limit_batch();
  std::shared_ptr<Signal> end_batch(bool timed);
  void retire();

  EventPools& pools_;
  Signal reserve_;  // For drain(), which must not depend on getting one.
  Owned<ze_command_list_handle_t, &Api::CommandListDestroy> owned_;
  std::deque<Batch> running_;
  Batch open_;
  bool unmarked_;  // Whether there may be commands after the last mark.
};

}  // namespace cp::level_zero
