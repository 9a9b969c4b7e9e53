#include "pending.hpp"

#include <map>
#include <vector>

namespace cp::python {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds time_between_events{500};

struct ReleaseEvent {
  void operator()(cp_event_handle_t event) const { cpEventRelease(event); }
};
using Event = std::unique_ptr<std::remove_pointer_t<cp_event_handle_t>, ReleaseEvent>;

// What some launches use, and the event that follows them.
struct Batch {
  Event event;
  std::vector<Object> used;
};

// A lane from make_lane().
struct Borrowed {
  Object owner;
  cp_context_handle_t context{};
  cp_device_handle_t device{};
  std::shared_ptr<Lane> lane;
};

// These are never destroyed, as Python has ended by then. `lasting` never loses an entry.
auto& batches = *new std::map<cp_queue_handle_t, std::deque<Batch>>;
auto& lasting = *new std::map<cp_queue_handle_t, std::shared_ptr<Lane>>;
auto& borrowed = *new std::multimap<PyObject*, Borrowed>;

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

// Makes a batch of the lane's objects, and returns its event. If there can be no event, it waits for the
// queue and lets go of them.
cp_event_handle_t mark(Lane& lane, Outcome& outcome) {
  // While this records, other threads may add objects, which the event need not follow, or take some.
  const uint64_t end = lane.taken + lane.used.size();
  cp_event_handle_t event = nullptr;
  {
    const WithoutGil unlocked;
    if (!outcome.note(cpEnqueueRecordEvent(lane.queue, 0, &event))) cpQueueWait(lane.queue);
  }
  Batch batch{Event(event)};
  batch.used.reserve(lane.used.size());
  for (; lane.taken < end; ++lane.taken, lane.used.pop_front())
    batch.used.push_back(std::move(lane.used.front()));
  if (event) batches[lane.queue].push_back(std::move(batch));
  return event;
}

bool is_abandoned(PyObject* owner) { return static_cast<size_t>(Py_REFCNT(owner)) == borrowed.count(owner); }

// Releases the borrowed lanes that no caller has: all, or those whose owner nothing else holds.
void give_back(bool all, Outcome& outcome) {
  std::vector<std::pair<decltype(borrowed.begin()), std::shared_ptr<Lane>>> chosen;
  for (auto at = borrowed.begin(); at != borrowed.end(); ++at) {
    if (at->second.lane.use_count() == 1 && (all || is_abandoned(at->first)))
      chosen.emplace_back(at, at->second.lane);
  }
  for (const auto& [at, lane] : chosen) {
    // It stays in the map until it is marked, so that another thread's synchronize() sees its launches.
    if (!lane->used.empty()) mark(*lane, outcome);
    if (lane.use_count() > 2 || !lane->used.empty()) continue;  // Another thread has taken it meanwhile.
    const auto entry = borrowed.extract(at);                    // The owner goes after the queue.
    const WithoutGil unlocked;
    outcome.note(cpQueueRelease(lane->queue));
  }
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

std::shared_ptr<Lane> lane_of(cp_queue_handle_t queue) {
  return lasting.try_emplace(queue, std::make_shared<Lane>(queue)).first->second;
}

std::shared_ptr<Lane> make_lane(PyObject* owner, void* stream, cp_context_handle_t context,
                                cp_device_handle_t device) {
  Outcome outcome;
  give_back(false, outcome);
  outcome.check();
  auto lane = std::make_shared<Lane>();
  {
    const WithoutGil unlocked;
    outcome.note(cpQueueImportNative(context, device, stream, &lane->queue));
  }
  outcome.check();
  borrowed.emplace(owner, Borrowed{Object::share(owner), context, device, lane});
  return lane;
}

std::shared_ptr<Lane> find_lane(PyObject* owner, cp_context_handle_t context, cp_device_handle_t device) {
  for (auto [at, end] = borrowed.equal_range(owner); at != end; ++at) {
    if (at->second.context == context && at->second.device == device) return at->second.lane;
  }
  return nullptr;
}

void hold_lazily(Lane& lane, std::initializer_list<PyObject*> used) {
  for (PyObject* object : used) lane.used.push_back(Object::share(object));
  const auto now = Clock::now();
  if (now < lane.next_event) return;
  lane.next_event = now + time_between_events;
  Outcome outcome;
  give_back(false, outcome);
  retire_ended(mark(lane, outcome), outcome);
  outcome.check();
}

void synchronize() {
  Outcome outcome;
  std::vector<std::shared_ptr<Lane>> lanes;
  lanes.reserve(lasting.size() + borrowed.size());
  for (const auto& [queue, lane] : lasting) lanes.push_back(lane);
  for (const auto& [owner, one] : borrowed) lanes.push_back(one.lane);
  for (const auto& lane : lanes) {
    if (!lane->used.empty()) mark(*lane, outcome);
  }
  lanes.clear();
  give_back(true, outcome);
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
