#include "pending.hpp"

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <thread>
#include <vector>

namespace cp::python {
namespace {

using Clock = std::chrono::steady_clock;

struct ReleaseEvent {
  void operator()(cp_event_handle_t event) const { cpEventRelease(event); }
};
using Event = std::unique_ptr<std::remove_pointer_t<cp_event_handle_t>, ReleaseEvent>;

// Asking the driver about an event costs much beside a launch. So the launches that one thread makes in one
// queue within this time are a batch, and only the last one's event is watched.
constexpr std::chrono::microseconds batch_time{100};

struct Batch {
  Event event;
  std::vector<Object> used;
  std::thread::id thread;
  Clock::time_point open_until;
};

// Never destroyed, as Python has ended by then.
auto& batches() {
  static auto& by_queue = *new std::map<cp_queue_handle_t, std::deque<Batch>>;
  return by_queue;
}

template <class HasEnded>
void retire(HasEnded has_ended) {
  std::vector<Batch> ended;  // Letting go of an object runs any Python code, so that comes last.
  for (auto at = batches().begin(); at != batches().end();) {
    auto& waiting = at->second;
    for (; !waiting.empty() && has_ended(waiting.front()); waiting.pop_front())
      ended.push_back(std::move(waiting.front()));
    at = waiting.empty() ? batches().erase(at) : std::next(at);
  }
}

}  // namespace

void hold(cp_queue_handle_t queue, bool lasting, cp_event_handle_t event,
          std::initializer_list<PyObject*> used) {
  Event owned(event);
  const auto now = Clock::now();
  const auto thread = std::this_thread::get_id();
  auto& waiting = batches()[queue];
  const bool joins =
      lasting && !waiting.empty() && waiting.back().thread == thread && now < waiting.back().open_until;
  Batch& batch =
      joins ? waiting.back() : waiting.emplace_back(Batch{{}, {}, thread, lasting ? now + batch_time : now});
  batch.event = std::move(owned);
  for (PyObject* object : used) batch.used.push_back(Object::share(object));
  if (joins) return;

  Outcome outcome;
  retire([&](const Batch& earlier) {
    bool done = false;
    return earlier.event.get() != event && outcome.note(cpEventIsDone(earlier.event.get(), &done)) && done;
  });
  outcome.check();
}

void synchronize() {
  // Other threads go on launching meanwhile, so this takes its own references.
  std::map<cp_event_handle_t, Event> awaited;
  Outcome outcome;
  for (const auto& [queue, waiting] : batches()) {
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
