#include "pending.hpp"

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <vector>

namespace cp::python {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds time_between_events{200};

struct ReleaseEvent {
  void operator()(cp_event_handle_t event) const { cpEventRelease(event); }
};
using Event = std::unique_ptr<std::remove_pointer_t<cp_event_handle_t>, ReleaseEvent>;

// What some launches use, and the event that follows them.
struct Batch {
  Event event;
  std::vector<Object> used;
};

// What a queue's launches use that no event follows yet.
struct Unmarked {
  std::deque<Object> used;
  uint64_t taken = 0;  // How many objects have left the front of `used`.
  Clock::time_point next_event;
};

// These two are never destroyed, as Python has ended by then. The second never loses an entry.
auto& batches = *new std::map<cp_queue_handle_t, std::deque<Batch>>;
auto& unmarked = *new std::map<cp_queue_handle_t, Unmarked>;

template <class HasEnded>
void retire(HasEnded has_ended) {
  std::vector<Batch> ended;  // Letting go of an object runs any Python code, so that comes last.
  for (auto at = batches.begin(); at != batches.end();) {
    auto& waiting = at->second;
    for (; !waiting.empty() && has_ended(waiting.front()); waiting.pop_front())
      ended.push_back(std::move(waiting.front()));
    at = waiting.empty() ? batches.erase(at) : std::next(at);
  }
}

// Does not ask about `newest`, which has only just been recorded.
void retire_ended(cp_event_handle_t newest, Outcome& outcome) {
  retire([&](const Batch& batch) {
    bool done = false;
    return batch.event.get() != newest && outcome.note(cpEventIsDone(batch.event.get(), &done)) && done;
  });
}

// Makes a batch of the queue's unmarked objects, and returns its event. If there can be no event, it waits
// for the queue and lets go of them.
cp_event_handle_t mark(cp_queue_handle_t queue, Unmarked& open, Outcome& outcome) {
  // While this records, other threads may add objects, which the event need not follow, or take some.
  const uint64_t end = open.taken + open.used.size();
  cp_event_handle_t event = nullptr;
  {
    const WithoutGil unlocked;
    if (!outcome.note(cpEnqueueRecordEvent(queue, 0, &event))) cpQueueWait(queue);
  }
  Batch batch{Event(event)};
  for (; open.taken < end; ++open.taken, open.used.pop_front())
    batch.used.push_back(std::move(open.used.front()));
  if (event) batches[queue].push_back(std::move(batch));
  return event;
}

}  // namespace

void hold(cp_queue_handle_t queue, cp_event_handle_t event, std::initializer_list<PyObject*> used) {
  Batch batch{Event(event)};
  for (PyObject* object : used) batch.used.push_back(Object::share(object));
  batches[queue].push_back(std::move(batch));
  Outcome outcome;
  retire_ended(event, outcome);
  outcome.check();
}

void hold_lazily(cp_queue_handle_t queue, std::initializer_list<PyObject*> used) {
  Unmarked& open = unmarked[queue];
  for (PyObject* object : used) open.used.push_back(Object::share(object));
  const auto now = Clock::now();
  if (now < open.next_event) return;
  open.next_event = now + time_between_events;
  Outcome outcome;
  retire_ended(mark(queue, open, outcome), outcome);
  outcome.check();
}

void synchronize() {
  Outcome outcome;
  for (auto& [queue, open] : unmarked) {
    if (!open.used.empty()) mark(queue, open, outcome);
  }
  // Other threads go on launching meanwhile, so this takes its own references.
  std::map<cp_event_handle_t, Event> awaited;
  for (const auto& [queue, waiting] : batches) {
    for (const Batch& batch : waiting) {
      Event& own = awaited[batch.event.get()];
      if (outcome.note(cpEventRetain(batch.event.get()))) own.reset(batch.event.get());
    }
  }
  {
    const WithoutGil unlocked;
    for (const auto& [event, own] : awaited) outcome.note(cpEventWait(event));
  }
  retire([&](const Batch& batch) { return awaited.contains(batch.event.get()); });
  outcome.check();
}

}  // namespace cp::python
