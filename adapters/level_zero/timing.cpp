#include "level_zero/timing.hpp"

#include <cmath>

namespace cp::level_zero {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// In seconds: 344 with 32 bits at 12.5 MHz.
double period_of(const Facts& facts) {
  return std::ldexp(1 / static_cast<double>(facts.ticks_per_second), static_cast<int>(facts.timestamp_bits));
}

}  // namespace

Moment::Moment(std::shared_ptr<Signal> signal, Timekeeper* keeper, Time recorded)
    : signal_(std::move(signal)), keeper_(keeper), earliest_(recorded) {
  if (keeper_) keeper_->watch(*this);
}

Moment::~Moment() {
  if (keeper_) keeper_->forget(*this);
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
  if (!keeper_ || !start.keeper_) return seconds;
  const auto [least, most] = keeper_->bounds(start, *this);
  const double period = period_of(facts);
  if (most - least >= period) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the device's counter wraps every ", period,
         " s, and the process did not run for about that long, so the time between the events is unknown");
  }
  return seconds + period * std::round(((least + most) / 2 - seconds) / period);
}

Timekeeper::Timekeeper(const Facts& facts) : interval_(std::min(period_of(facts) / 8, 3600.0)) {}

void Timekeeper::watch(Moment& moment) {
  const std::scoped_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  unfinished_.insert(&moment);
}

void Timekeeper::forget(Moment& moment) {
  const std::scoped_lock lock(mutex_);
  unfinished_.erase(&moment);
}

std::pair<double, double> Timekeeper::bounds(Moment& start, Moment& end) {
  const std::scoped_lock lock(mutex_);
  for (Moment* moment : {&start, &end})
    if (unfinished_.erase(moment)) moment->latest_ = Clock::now();
  return {Seconds(end.earliest_ - start.latest_).count(), Seconds(end.latest_ - start.earliest_).count()};
}

void Timekeeper::serve(const std::stop_token& stop) {
  const auto has_finished = [](Moment* moment) {
    const Clock::time_point before = Clock::now();
    const bool done = moment->signal_->is_done();
    if (done) moment->latest_ = Clock::now();
    if (!done) moment->earliest_ = before;
    return done;
  };
  std::unique_lock lock(mutex_);
  while (!stopped_.wait_for(lock, stop, interval_, [&] { return stop.stop_requested(); }))
    runtime::finish("watching timed events", [&] { std::erase_if(unfinished_, has_finished); });
}

}  // namespace cp::level_zero
