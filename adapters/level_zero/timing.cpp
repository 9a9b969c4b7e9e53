#include "level_zero/timing.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "support/files.hpp"

namespace cp::level_zero {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// In seconds: 344 with 32 bits at 12.5 MHz.
double period_of(const Facts& facts) {
  return std::ldexp(1 / static_cast<double>(facts.ticks_per_second), static_cast<int>(facts.timestamp_bits));
}

}  // namespace

// Without /proc it is the start of the machine.
Clock::time_point start_of_process() {
  constexpr const char* status = "/proc/self/stat";
  constexpr size_t start_field = 20;  // Counted from the end of the program's name.
  if (!is_file(status)) return {};
  const std::string text = read_file(status);
  const auto fields = split(std::string_view(text).substr(text.rfind(')')), ' ');
  const Seconds started(std::stod(std::string(fields.at(start_field))) /
                        static_cast<double>(sysconf(_SC_CLK_TCK)));
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  const Seconds age = std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec) - started;
  return Clock::now() - std::chrono::duration_cast<Clock::duration>(age);
}

Moment::Moment(std::shared_ptr<Signal> signal, Timekeeper& keeper, Time recorded)
    : signal_(std::move(signal)), keeper_(keeper), earliest_(recorded) {
  keeper_.watch(*this);
}

Moment::~Moment() { keeper_.forget(*this); }

void Moment::look() {
  const bool was_done = latest_ != Time::max();
  if (was_done && !signal_->is_imported()) return;
  const Time before = Clock::now();
  if (!signal_->is_done()) {
    earliest_ = before;
    latest_ = Time::max();
  } else if (const uint64_t count = ticks(); !was_done || count != ticks_seen_) {
    if (was_done) earliest_ = looked_;
    latest_ = Clock::now();
    ticks_seen_ = count;
  }
  looked_ = before;
}

uint64_t Moment::ticks() const {
  ze_kernel_timestamp_result_t stamp{};
  check(ze.EventQueryKernelTimestamp(signal_->handle(), &stamp), "timing events");
  return stamp.global.kernelEnd;
}

double Moment::seconds_since(Moment& start, const Facts& facts) {
  const uint32_t unused = 64 - facts.timestamp_bits;
  const int64_t nearest = static_cast<int64_t>((ticks() - start.ticks()) << unused) >> unused;
  const double seconds = static_cast<double>(nearest) / static_cast<double>(facts.ticks_per_second);
  const auto [least, most] = keeper_.bounds(start, *this);
  const double period = period_of(facts);
  if (most - least >= period) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the device's counter wraps every ", period,
         " s, and libcp did not see when the events completed, so the time between them is unknown; import "
         "an event before it completes");
  }
  return seconds + period * std::round(((least + most) / 2 - seconds) / period);
}

Timekeeper::Timekeeper(const Facts& facts) : interval_(std::min(period_of(facts) / 8, 3600.0)) {}

void Timekeeper::watch(Moment& moment) {
  const std::scoped_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  if (moment.signal_->is_imported()) {
    // It may be an event that libcp gave out, or has imported before.
    if (const auto known = moments_.find(moment.signal_->handle()); known != moments_.end()) {
      const Moment& other = *known->second;
      moment.earliest_ = other.earliest_;
      moment.latest_ = other.latest_;
      moment.looked_ = other.looked_;
      moment.ticks_seen_ = other.ticks_seen_;
    }
    moment.look();
  }
  moments_.emplace(moment.signal_->handle(), &moment);
}

void Timekeeper::forget(Moment& moment) {
  const std::scoped_lock lock(mutex_);
  const auto [first, last] = moments_.equal_range(moment.signal_->handle());
  moments_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == &moment; }));
}

std::pair<double, double> Timekeeper::bounds(Moment& start, Moment& end) {
  const std::scoped_lock lock(mutex_);
  for (Moment* moment : {&start, &end}) moment->look();
  return {Seconds(end.earliest_ - start.latest_).count(), Seconds(end.latest_ - start.earliest_).count()};
}

void Timekeeper::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stopped_.wait_for(lock, stop, interval_, [&] { return stop.stop_requested(); })) {
    for (const auto& entry : moments_)
      runtime::finish("watching timed events", [&] { entry.second->look(); });
  }
}

}  // namespace cp::level_zero
