#include "level_zero/command_list.hpp"

#include <algorithm>

#include "level_zero/device.hpp"

namespace cp::level_zero {

CommandList::CommandList(ze_context_handle_t context, const Device& device, EventPools& pools,
                         ze_command_list_handle_t imported)
    : pools_(pools), reserve_(pools, false), unmarked_(imported != nullptr) {
  handle_ = imported;
  if (imported) return;
  const ze_command_queue_desc_t desc = device.queue_desc();
  check(ze.CommandListCreateImmediate(context, device.handle(), &desc, &handle_), "creating a command list");
  owned_.reset(handle_);
}

CommandList::~CommandList() {
  const bool busy = unmarked_ || !running_.empty() || !open_.objects.empty() || !open_.programs.empty();
  if (busy) core::finish("releasing a queue", [&] { wait(); });
}

// Waits for the commands so far without allocating. If the driver refuses even this, the device is lost.
void CommandList::drain() noexcept {
  unmarked_ = true;
  if (ze.CommandListAppendBarrier(handle_, reserve_.handle(), 0, nullptr) != ZE_RESULT_SUCCESS) return;
  log_failure(ze.EventHostSynchronize(reserve_.handle(), UINT64_MAX), "waiting for a queue");
  log_failure(ze.EventHostReset(reserve_.handle()), "resetting an event");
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

void CommandList::end_command(core::Program* program, const std::shared_ptr<const void>& object) {
  unmarked_ = true;
  or_drain([&] {
    barrier(nullptr, "ordering commands");
    if (program) keep(*program);
    if (object) open_.objects.push_back(object);
    limit_batch();
  });
}

void CommandList::keep(core::Program& program) {
  if (std::ranges::any_of(open_.programs, [&](const auto& held) { return &*held == &program; })) return;
  open_.programs.emplace_back(program);
}

// A queue that nobody waits for must not hold more and more.
void CommandList::limit_batch() {
  constexpr size_t most_held = 32;
  if (open_.objects.size() + open_.programs.size() >= most_held) end_batch(false);
}

void CommandList::hold(core::Program& program) {
  const std::scoped_lock lock(mutex_);
  or_drain([&] {
    keep(program);
    limit_batch();
  });
}

std::shared_ptr<Signal> CommandList::end_batch(bool timed) {
  retire();
  auto end = std::make_shared<Signal>(pools_, timed);
  running_.emplace_back();
  const ze_result_t result = ze.CommandListAppendBarrier(handle_, end->handle(), 0, nullptr);
  if (result != ZE_RESULT_SUCCESS) running_.pop_back();
  check(result, "recording an event");
  open_.end = end;
  std::swap(running_.back(), open_);
  unmarked_ = false;
  return end;
}

void CommandList::retire() {
  while (!running_.empty() && running_.front().end->is_done()) running_.pop_front();
}

std::shared_ptr<Signal> CommandList::mark(bool timed) {
  const std::scoped_lock lock(mutex_);
  return end_batch(timed);
}

void CommandList::append_wait(const Signal& signal, std::shared_ptr<const void> owner) {
  ze_event_handle_t event = signal.handle();
  open_.objects.push_back(std::move(owner));
  check(ze.CommandListAppendWaitOnEvents(handle_, 1, &event), "enqueueing a wait");
  unmarked_ = true;
}

void CommandList::wait_for(const std::shared_ptr<Signal>& signal) {
  const std::scoped_lock lock(mutex_);
  append_wait(*signal, signal);
  limit_batch();
}

std::pair<std::shared_ptr<Signal>, std::shared_ptr<Signal>> CommandList::pause() {
  const auto resume = std::make_shared<Signal>(pools_, false);
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Signal> stopped = end_batch(false);
  append_wait(*resume, resume);
  return {stopped, resume};
}

std::shared_ptr<Signal> CommandList::hand_over(const Signal& start, const std::function<void()>& submit,
                                               const Signal& end, std::shared_ptr<const void> work) {
  const std::scoped_lock lock(mutex_);
  open_.objects.push_back(work);
  barrier(start.handle(), "starting a graph");
  unmarked_ = true;
  submit();
  append_wait(end, std::move(work));
  return end_batch(false);
}

// Always with a new mark, since the handle's other users may have added commands.
void CommandList::wait() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Signal> end = or_drain([&] { return end_batch(false); });
  lock.unlock();
  end->wait();
  lock.lock();
  const auto last = std::ranges::find(running_, end, &Batch::end);
  if (last == running_.end()) return;
  std::for_each(running_.begin(), last, [](const Batch& earlier) { earlier.end->assume_done(); });
  running_.erase(running_.begin(), last + 1);
}

bool CommandList::is_done() {
  const std::scoped_lock lock(mutex_);
  if (unmarked_) end_batch(false);
  retire();
  return running_.empty();
}

}  // namespace cp::level_zero
