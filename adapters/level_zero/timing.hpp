// The time between events. The device's counter has 32 bits, and wraps every few minutes, so the host's clock
// must tell how often it did.
#pragma once

#include <condition_variable>
#include <set>
#include <thread>

#include "level_zero/device.hpp"
#include "level_zero/events.hpp"

namespace cp::level_zero {

class Timekeeper;

// When a timed event completed. Without a keeper, as for an imported event, only the counter is known.
class Moment {
 public:
  Moment(std::shared_ptr<Signal> signal, Timekeeper* keeper, std::chrono::steady_clock::time_point recorded);
  Moment(const Moment&) = delete;
  Moment& operator=(const Moment&) = delete;
  ~Moment();

  // Both have completed.
  double seconds_since(Moment& start, const Facts& facts);

 private:
  friend class Timekeeper;
  using Time = std::chrono::steady_clock::time_point;

  uint64_t ticks() const;

  std::shared_ptr<Signal> signal_;
  Timekeeper* keeper_;
  // The event completed between these two, by the host's clock. The keeper's lock guards them.
  Time earliest_;
  Time latest_ = Time::max();
};

// Looks at a device's unfinished timed events several times in each period of its counter, on a thread that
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
  std::set<Moment*> unfinished_;
  std::condition_variable_any stopped_;
  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace cp::level_zero
