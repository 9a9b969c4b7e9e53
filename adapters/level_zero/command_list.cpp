#include "level_zero/command_list.hpp"

#include <algorithm>

#include "level_zero/device.hpp"

namespace cp::level_zero {

CommandList::CommandList(ze_context_handle_t context, const Device& device, EventPools& pools,
                         ze_command_list_handle_t imported)
    : pools_(pools), handle_(imported), unmarked_(imported != nullptr) {
  if (imported) return;
  const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .ordinal = device.facts().queue_group,
                                     .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  check(ze.CommandListCreateImmediate(context, device.handle(), &desc, &handle_), "creating a command list");
  owned_.reset(handle_);
}

CommandList::~CommandList() {
  const bool busy = unmarked_ || !running_.empty() || !open_.objects.empty() || !open_.programs.empty();
  if (busy) core::finish("releasing a queue", [&] { wait(); });
}

void CommandList::end_command(core::Program* program) {
  unmarked_ = true;
  check(ze.CommandListAppendBarrier(handle_, nullptr, 0, nullptr), "ordering commands");
  if (program) keep(*program);
}

void CommandList::keep(core::Program& program) {
  if (std::ranges::any_of(open_.programs, [&](const auto& held) { return &*held == &program; })) return;
  open_.programs.emplace_back(program);
  limit_batch();
}

// A queue that nobody waits for must not hold more and more.
void CommandList::limit_batch() {
  constexpr size_t most_held = 32;
  if (open_.objects.size() + open_.programs.size() >= most_held) end_batch(false);
}

void CommandList::hold(std::shared_ptr<const void> object) {
  const std::scoped_lock lock(mutex_);
  open_.objects.push_back(std::move(object));
  limit_batch();
}

void CommandList::hold(core::Program& program) {
  const std::scoped_lock lock(mutex_);
  keep(program);
}

std::shared_ptr<Signal> CommandList::end_batch(bool timed) {
  retire();
  auto end = std::make_shared<Signal>(pools_, timed);
  check(ze.CommandListAppendBarrier(handle_, end->handle(), 0, nullptr), "recording an event");
  open_.end = end;
  running_.push_back(std::exchange(open_, {}));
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

void CommandList::append_wait(const std::shared_ptr<Signal>& signal) {
  ze_event_handle_t event = signal->handle();
  check(ze.CommandListAppendWaitOnEvents(handle_, 1, &event), "enqueueing a wait");
  unmarked_ = true;
  open_.objects.push_back(signal);
}

void CommandList::wait_for(const std::shared_ptr<Signal>& signal) {
  const std::scoped_lock lock(mutex_);
  append_wait(signal);
  limit_batch();
}

std::pair<std::shared_ptr<Signal>, std::shared_ptr<Signal>> CommandList::pause() {
  const auto resume = std::make_shared<Signal>(pools_, false);
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Signal> stopped = end_batch(false);
  append_wait(resume);
  return {stopped, resume};
}

// Always with a new mark, since the handle's other users may have added commands.
void CommandList::wait() {
  const std::shared_ptr<Signal> end = mark(false);
  end->wait();
  const std::scoped_lock lock(mutex_);
  const auto last = std::ranges::find(running_, end, &Batch::end);
  if (last != running_.end()) running_.erase(running_.begin(), last + 1);
}

bool CommandList::is_done() {
  const std::scoped_lock lock(mutex_);
  if (unmarked_) end_batch(false);
  retire();
  return running_.empty();
}

}  // namespace cp::level_zero
