#include "level_zero/command_list.hpp"

#include <algorithm>

#include "level_zero/device.hpp"

namespace cp::level_zero {
namespace {

// The driver lets one thread at a time use a list, and several CommandLists may have imported the same one.
std::mutex& mutex_for(ze_command_list_handle_t shared) {
  static constinit std::array<std::mutex, 61> mutexes;
  return mutexes[reinterpret_cast<uintptr_t>(shared) % mutexes.size()];
}

}  // namespace

// Releases the batches that have ended only after it has unlocked the list, since the last release of a
// program may free memory, and so use the list again.
class CommandList::Lock {
 public:
  explicit Lock(CommandList& list) : list_(list), lock_(list.mutex_) {}
  ~Lock() { ended_.swap(list_.ended_); }

 private:
  CommandList& list_;
  std::list<Batch> ended_;
  std::scoped_lock<std::mutex> lock_;
};

CommandList::CommandList(ze_context_handle_t context, const Device& device, EventPools& pools,
                         ze_command_list_handle_t imported, bool urgent)
    : pools_(pools), reserve_(pools, false), shared_(imported != nullptr) {
  handle_ = imported;
  if (imported) return;
  const ze_command_queue_desc_t desc = device.queue_desc(urgent);
  check(ze.CommandListCreateImmediate(context, device.handle(), &desc, &handle_), "creating a command list");
  owned_.reset(handle_);
}

CommandList::~CommandList() {
  if (shared_ || unmarked_ || !running_.empty() || !open_.objects.empty())
    runtime::finish("releasing a queue", [&] { wait(); });
}

void CommandList::call_driver(std::string_view what, const Command& command) {
  const auto lock = shared_ ? std::unique_lock(mutex_for(handle_)) : std::unique_lock<std::mutex>();
  check(command(handle_), what);
}

void CommandList::issue(Backlog::Step step) {
  if (shared_) {
    if (step.awaited) Backlog::flush_up_to(*step.awaited);
  } else if (!backlog_.is_empty() || (step.awaited && step.awaited->is_withheld())) {
    return backlog_.add(std::move(step));
  }
  call_driver(step.what, step.command);
  if (step.signalled) step.signalled->failure = backlog_.failure();
}

// Waits for the commands so far without getting an event. If the driver refuses even this, the device is
// lost.
void CommandList::drain() noexcept {
  unmarked_ = true;
  backlog_.wait_until_empty();
  runtime::finish("waiting for a queue", [&] {
    call_driver("appending a barrier", barrier(reserve_.handle()));
    log_failure(ze.EventHostSynchronize(reserve_.handle(), UINT64_MAX), "waiting for a queue");
    log_failure(ze.EventHostReset(reserve_.handle()), "resetting an event");
  });
}

// Whoever catches a failure may free what the commands use.
template <class Work>
auto CommandList::or_drain(Work work) {
  try {
    return work();
  } catch (...) {
    drain();
    throw;
  }
}

void CommandList::append(std::string_view what, const Command& command, const Needs& needs) {
  const Lock lock(*this);
  // The application need not have put a barrier after its own last command.
  if (shared_) call_driver("ordering commands", barrier(nullptr));
  if (backlog_.is_empty()) {
    call_driver(what, command);
  } else {
    // The batch owns the copy, so that what it holds is not released under the backlogs' lock.
    const auto copy = std::make_shared<const Command>(needs.make_lasting ? needs.make_lasting() : command);
    open_.objects.push_back(copy);
    backlog_.add({what, std::cref(*copy)});
  }
  unmarked_ = true;
  or_drain([&] {
    issue({"ordering commands", barrier(nullptr)});
    if (needs.object) open_.objects.push_back(needs.object);
    limit_batch();
  });
}

// A queue that nobody waits for must not hold more and more.
void CommandList::limit_batch() {
  constexpr size_t most_held = 32;
  if (open_.objects.size() >= most_held) end_batch(false);
}

std::shared_ptr<Signal> CommandList::end_batch(bool timed) {
  retire();
  auto end = std::make_shared<Signal>(pools_, timed);
  std::list<Batch> batch(1);  // Made first, so that nothing can fail once the event is in the list.
  issue({"recording an event", barrier(end->handle()), nullptr, end});
  open_.end = end;
  std::swap(batch.front(), open_);
  running_.splice(running_.end(), batch);
  unmarked_ = false;
  return end;
}

void CommandList::retire() {
  while (!running_.empty() && running_.front().end->is_done())
    ended_.splice(ended_.end(), running_, running_.begin());
}

std::shared_ptr<Signal> CommandList::mark(bool timed) {
  const Lock lock(*this);
  return end_batch(timed);
}

void CommandList::append_wait(const std::shared_ptr<Signal>& signal) {
  open_.objects.push_back(signal);
  issue({"enqueueing a wait", wait_on(signal->handle()), signal});
  unmarked_ = true;
}

void CommandList::wait_for(const std::shared_ptr<Signal>& signal) {
  const Lock lock(*this);
  append_wait(signal);
  limit_batch();
}

CommandList::Pause CommandList::pause() {
  const auto resume = std::make_shared<Signal>(pools_, false);
  resume->withhold(nullptr);
  const Lock lock(*this);
  const std::shared_ptr<Signal> stopped = end_batch(false);
  append_wait(resume);
  return {stopped, resume};
}

std::shared_ptr<Signal> CommandList::hand_over(const Signal& start, const Command& submit, const Signal& end,
                                               std::shared_ptr<const void> work) {
  const Lock lock(*this);
  open_.objects.push_back(std::move(work));
  issue({"starting a graph", barrier(start.handle())});
  unmarked_ = true;
  return or_drain([&] {
    issue({"launching a graph", submit});
    issue({"enqueueing a wait", wait_on(end.handle())});
    return end_batch(false);
  });
}

// Always with a new mark, since the handle's other users may have added commands.
void CommandList::wait() {
  const std::shared_ptr<Signal> end = [&] {
    const Lock lock(*this);
    return or_drain([&] { return end_batch(false); });
  }();
  end->wait();
  const Lock lock(*this);
  if (const auto last = std::ranges::find(running_, end, &Batch::end); last != running_.end()) {
    std::for_each(running_.begin(), last, [](const Batch& earlier) { earlier.end->assume_done(); });
    ended_.splice(ended_.end(), running_, running_.begin(), std::next(last));
  }
  end->require_no_failure();
}

bool CommandList::is_done() {
  std::shared_ptr<Signal> probe;
  {
    const Lock lock(*this);
    if (unmarked_) end_batch(false);
    retire();
    if (!running_.empty()) return false;
    if (const std::exception_ptr failure = backlog_.failure()) std::rethrow_exception(failure);
    if (!shared_) return true;
    probe = end_batch(false);
  }
  // A list cannot be asked about the application's commands, and even in an idle one a mark takes a moment.
  // If this mark is late, later calls find it in `running_`, and do not wait.
  return probe->wait_at_most(std::chrono::milliseconds(100));
}

ze_command_list_handle_t CommandList::share() {
  const Lock lock(*this);
  backlog_.flush();
  shared_ = true;
  return handle_;
}

}  // namespace cp::level_zero
