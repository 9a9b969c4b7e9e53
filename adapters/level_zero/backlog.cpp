#include "level_zero/backlog.hpp"

#include <utility>

namespace cp::level_zero {
namespace {

constinit std::mutex mutex;

constinit Backlog* first = nullptr;  // Of those that have steps, which `next_` links.

}  // namespace

// The thread that took the last step may not have left advance() yet.
Backlog::~Backlog() {
  wait_until_empty();
  const std::scoped_lock lock(mutex);
}

void Backlog::add(Step step) {
  std::list<Step> added;
  added.push_back(std::move(step));
  const std::scoped_lock lock(mutex);
  if (steps_.empty()) next_ = std::exchange(first, this);
  if (added.front().signalled) added.front().signalled->withhold(this);
  steps_.splice(steps_.end(), added);
  holding_ = true;
  // The host function may have ended since the caller looked.
  while (can_advance()) advance();
}

void Backlog::flush() {
  if (is_empty()) return;
  const std::scoped_lock lock(mutex);
  while (!steps_.empty()) force_step();
}

void Backlog::flush_up_to(Signal& signal) {
  if (!signal.is_withheld()) return;
  const std::scoped_lock lock(mutex);
  force_up_to(signal);
}

void Backlog::resume(Signal& resume, const std::exception_ptr& failure) noexcept {
  const std::scoped_lock lock(mutex);
  note(failure);
  log_failure(ze.EventHostSignal(resume.handle()), "resuming a queue");
  resume.release();
  for (Backlog* each = first; each;) {
    const bool ready = each->can_advance();
    if (ready) each->advance();
    each = ready ? first : each->next_;  // A step may free one that was passed over.
  }
}

bool Backlog::can_advance() const {
  return !steps_.empty() && !(steps_.front().awaited && steps_.front().awaited->is_withheld());
}

// After a failure only the events are kept in order, so that every wait ends, and reports it.
void Backlog::advance() noexcept {
  const Step& step = steps_.front();
  try {
    if (!failed_ || step.awaited || step.signalled) check(step.command(list_.handle()), step.what);
  } catch (...) {
    note(std::current_exception());
    if (step.signalled) log_failure(ze.EventHostSignal(step.signalled->handle()), "ending a failed wait");
  }
  if (step.signalled) {
    step.signalled->failure = failure();
    step.signalled->release();
  }
  steps_.pop_front();
  if (!steps_.empty()) return;
  Backlog** link = &first;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
  holding_ = false;
  holding_.notify_all();
}

void Backlog::force_step() noexcept {
  if (steps_.front().awaited) force_up_to(*steps_.front().awaited);
  advance();
}

void Backlog::force_up_to(Signal& signal) noexcept {
  signal.note_forced();
  while (Backlog* const holder = signal.holder()) holder->force_step();
}

void Backlog::note(const std::exception_ptr& failure) {
  if (failed_ || !failure) return;
  failure_ = failure;
  failed_ = true;
}

}  // namespace cp::level_zero
