#include "runtime/queue/in_flight.hpp"

#include <algorithm>

#include "runtime/queue/queue.hpp"

namespace cp::runtime {
namespace {

// A driver blocks its caller when a stream holds too many commands. So once a queue has this many markers,
// later moments share one, which is put in when there is room.
constexpr size_t most_markers = 256;

// The markers of released queues are looked at when memory is freed, or else when there are this many.
constexpr size_t most_ended = 64;

constexpr const char* waiting = "waiting for work in flight";

}  // namespace

void InFlight::add(Queue& queue) {
  const std::scoped_lock lock(mutex_);
  lanes_.push_back({&queue, last_});
}

bool InFlight::remove(Queue& queue) noexcept {
  std::unique_lock lock(mutex_);
  const auto lane = std::ranges::find(lanes_, &queue, &Lane::queue);
  if (lane == lanes_.end()) return false;
  lock.unlock();
  std::shared_ptr<Marker> last;
  if (!finish("releasing a queue", [&] { last = queue.leave(); })) finish(waiting, [&] { queue.wait(); });

  lock.lock();
  if (last) {
    if (ended_.size() >= most_ended) advance_ended();
    count_open(true);
    const Moment moment = std::min(lane->first_open(), ++last_);
    const auto place = std::ranges::upper_bound(ended_, moment, {}, &Mark::moment);
    if (!finish("releasing a queue", [&] { ended_.insert(place, {moment, last}); }))
      finish(waiting, [&] { last->wait(); });
  }
  lanes_.erase(lane);
  queue.activity().settle(queue.activity().state());
  if (queue.exposed()) --unsettled_;
  return !last;
}

bool InFlight::is_drained() noexcept {
  const std::scoped_lock lock(mutex_);
  const auto settled = [](const Lane& lane) { return lane.queue->activity().state().settled(); };
  return std::ranges::all_of(lanes_, settled) && advance() == last_;
}

void InFlight::wait_for(Queue& queue) {
  const Activity::State seen = queue.activity().state();
  const Moment before = last_;
  queue.wait();
  queue.activity().settle(seen);
  if (passed_ >= before) return;
  // The wait replaces any marker that the queue owed when it began. Later moments still need one.
  const std::scoped_lock lock(mutex_);
  Moment& owed = std::ranges::find(lanes_, &queue, &Lane::queue)->owed;
  if (owed && owed <= before) owed = last_ > before ? before + 1 : 0;
}

InFlight::Moment InFlight::now() noexcept {
  const std::scoped_lock lock(mutex_);
  const Moment moment = begin_moment();
  advance();
  return moment;
}

InFlight::Moment InFlight::poll(const Queue* except) noexcept {
  const std::scoped_lock lock(mutex_);
  return advance(except);
}

bool InFlight::wait(Moment moment) noexcept {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (advance() >= moment) return true;
    const std::shared_ptr<Marker> next = marker_before(moment);
    if (!next) return false;
    lock.unlock();
    finish(waiting, [&] { next->wait(); });
  }
}

void InFlight::retire(std::list<Retired>& entry) noexcept {
  {
    const std::scoped_lock lock(mutex_);
    entry.front().moment = ++last_;
    unreachable_.splice(unreachable_.end(), entry);
    ++retired_count_;
  }
  collect();
}

void InFlight::collect() noexcept {
  if (!has_retired()) return;
  std::list<Retired> unused;
  {
    const std::scoped_lock lock(mutex_);
    date_unreachable();
    const Moment passed = advance();
    const auto end = std::ranges::find_if(retired_, [&](const Retired& one) { return one.moment > passed; });
    unused.splice(unused.end(), retired_, retired_.begin(), end);
    retired_count_ -= unused.size();
  }
  // Outside the lock, since one object's end may retire another.
  while (!unused.empty()) unused.pop_front();
}

InFlight::Moment InFlight::begin_moment() noexcept {
  count_open(true);
  ++last_;
  for (Lane& lane : lanes_) {
    if (!lane.owed && (lane.queue->exposed() || !lane.queue->activity().state().settled())) lane.owed = last_;
  }
  return last_;
}

void InFlight::count_open(bool any) noexcept {
  if (std::exchange(any_open_, any) != any) any ? ++unsettled_ : --unsettled_;
}

// Drops the markers that are done, and places those that the queues still owe. Returns what poll() does.
InFlight::Moment InFlight::advance(const Queue* except) noexcept {
  advance_ended();
  Moment open = ended_.empty() ? last_ + 1 : ended_.front().moment;
  Moment open_elsewhere = open;
  for (Lane& lane : lanes_) {
    advance(lane);
    open = std::min(open, lane.first_open());
    if (lane.queue != except) open_elsewhere = std::min(open_elsewhere, lane.first_open());
  }
  passed_ = open - 1;
  count_open(open <= last_);
  return open_elsewhere - 1;
}

void InFlight::advance(Lane& lane) noexcept {
  if (lane.marks.empty() && !lane.owed) return;
  Queue& queue = *lane.queue;
  const Activity::State seen = queue.activity().state();
  const bool asked = finish("asking about work in flight", [&] {
    if (queue.is_captured()) return;
    while (!lane.marks.empty() && lane.marks.front().marker->is_done()) lane.marks.pop_front();
    if (!lane.owed || lane.marks.size() >= most_markers) return;
    if (!lane.marks.empty() || !queue.is_surely_done()) {
      std::shared_ptr<Marker> marker = queue.place_marker();
      if (queue.is_captured()) return;  // A capture has just begun, and may have taken the marker.
      if (!lane.marks.empty() || !marker->is_done()) lane.marks.push_back({lane.owed, std::move(marker)});
    }
    lane.owed = 0;
    queue.activity().settle(seen);
  });
  if (asked) return;
  // The query failed, so wait, which needs no memory. If that fails, the device has faulted and runs nothing.
  finish(waiting, [&] { queue.wait(); });
  lane.marks.clear();
  lane.owed = 0;
  queue.activity().settle(seen);
}

void InFlight::advance_ended() noexcept {
  for (; !ended_.empty(); ended_.pop_front()) {
    Marker& marker = *ended_.front().marker;
    bool done = true;
    if (!finish("asking about work in flight", [&] { done = marker.is_done(); }))
      finish(waiting, [&] { marker.wait(); });
    if (!done) return;
  }
}

// A marker that keeps `moment` from passing and can be waited for, or null.
std::shared_ptr<Marker> InFlight::marker_before(Moment moment) noexcept {
  if (!ended_.empty() && ended_.front().moment <= moment) return ended_.front().marker;
  for (const Lane& lane : lanes_) {
    if (lane.marks.empty() || lane.marks.front().moment > moment) continue;
    bool captured = false;
    finish(waiting, [&] { captured = lane.queue->is_captured(); });
    if (!captured) return lane.marks.front().marker;
  }
  return nullptr;
}

// Moves objects from unreachable_ to retired_ once each queue has been seen with no call in progress. Until
// then a launch, which finds its kernel with no lock, may still enqueue a build that was retired.
void InFlight::date_unreachable() noexcept {
  Moment calm = last_;
  for (Lane& lane : lanes_) {
    if (!lane.queue->activity().state().has_calls()) lane.last_without_calls = last_;
    calm = std::min(calm, lane.last_without_calls);
  }
  if (unreachable_.empty() || unreachable_.front().moment > calm) return;
  const Moment moment = begin_moment();
  while (!unreachable_.empty() && unreachable_.front().moment <= calm) {
    unreachable_.front().moment = moment;
    retired_.splice(retired_.end(), unreachable_, unreachable_.begin());
  }
}

}  // namespace cp::runtime
