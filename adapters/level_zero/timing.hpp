// The time between events. The device's counter has 32 bits, and wraps every few minutes, so the host's clock
// must tell how often it did.
#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "level_zero/device.hpp"
#include "level_zero/events.hpp"

namespace cp::level_zero {

class Timekeeper;

// No event of this process completed before this time.
std::chrono::steady_clock::time_point start_of_process();

// When a timed event completed.
class Moment {
 public:
  Moment(std::shared_ptr<Signal> signal, Timekeeper& keeper, std::chrono::steady_clock::time_point recorded);
  Moment(const Moment&) = delete;
  Moment& operator=(const Moment&) = delete;
  ~Moment();

  // Both have completed.
  double seconds_since(Moment& start, const Facts& facts);

 private:
  friend class Timekeeper;
  using Time = std::chrono::steady_clock::time_point;

  uint64_t ticks() const;
  // Narrows the bounds by the event's present state. It needs the keeper's lock.
  void look();

  std::shared_ptr<Signal> signal_;
  Timekeeper& keeper_;
  // The event completed between these two, by the host's clock. The keeper's lock guards them.
  Time earliest_;
  Time latest_ = Time::max();
  // An imported event's owner may use it again, which shows in a new count since the last look.
  Time looked_;
  uint64_t ticks_seen_ = 0;
};

// Looks at a device's timed events several times in each period of its counter, on a thread that
// starts with the first such event. The application may not look for hours.
class Timekeeper {
 public:
  explicit Timekeeper(const Facts& facts);

 private:
  friend class Moment;

  void watch(Moment& moment);
  void forget(Moment& moment);
  // The least and the most seconds between two completed events.
  std::pair<double, double> bounds(Moment& start, Moment& end);
  void serve(const std::stop_token& stop);

  std::chrono::duration<double> interval_;
  std::mutex mutex_;
  std::multimap<ze_event_handle_t, Moment*> moments_;
  std::condition_variable_any stopped_;
  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace cp::level_zero
