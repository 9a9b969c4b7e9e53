#include "level_zero/events.hpp"

#include <bit>

#include "runtime/object.hpp"

namespace cp::level_zero {

Signal::Signal(EventPools& pools, bool timed) : pools_(&pools), timed_(timed), handle_(pools.take(timed)) {}

Signal::~Signal() {
  if (pools_) runtime::finish("releasing an event", [&] { pools_->give_back(handle_, timed_); });
}

// An imported event's owner may reset it, so only libcp's own stay done.
void Signal::wait() {
  if (done_) return;
  withheld_.wait(true);
  check(ze.EventHostSynchronize(handle_, UINT64_MAX), "waiting for an event");
  done_ = pools_ != nullptr;
}

bool Signal::wait_at_most(std::chrono::nanoseconds patience) {
  if (done_) return true;
  if (withheld_) return false;
  const ze_result_t result =
      patience.count() ? ze.EventHostSynchronize(handle_, patience.count()) : ze.EventQueryStatus(handle_);
  if (result == ZE_RESULT_NOT_READY) return false;
  check(result, "asking about an event");
  done_ = pools_ != nullptr;
  return true;
}

void Signal::withhold(Backlog* holder) {
  holder_ = holder;
  withheld_ = true;
}

void Signal::release() {
  holder_ = nullptr;
  withheld_ = false;
  withheld_.notify_all();
}

void EventPools::grow(bool timed) {
  constexpr uint32_t count = 64;
  const ze_event_pool_flags_t timing = timed ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0;
  const ze_event_pool_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                  ZE_EVENT_POOL_FLAG_HOST_VISIBLE | timing, count};
  // Room first, so that nothing fails between making an object and owning it.
  const auto make_room = [](auto& list, size_t size) { list.reserve(std::bit_ceil(size)); };
  make_room(pools_, pools_.size() + 1);
  make_room(events_, events_.size() + count);
  make_room(spare_[timed], events_.size() + count);
  ze_event_pool_handle_t pool = nullptr;
  check(ze.EventPoolCreate(context_, &desc, 0, nullptr, &pool), "creating a pool of events");
  pools_.emplace_back(pool);
  for (uint32_t index = 0; index < count; ++index) {
    const ze_event_desc_t one{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index, ZE_EVENT_SCOPE_FLAG_HOST,
                              ZE_EVENT_SCOPE_FLAG_HOST};
    ze_event_handle_t event = nullptr;
    check(ze.EventCreate(pool, &one, &event), "creating an event");
    events_.emplace_back(event);
    spare_[timed].push_back(event);
  }
}

ze_event_handle_t EventPools::take(bool timed) {
  const std::scoped_lock lock(mutex_);
  if (spare_[timed].empty()) grow(timed);
  ze_event_handle_t event = spare_[timed].back();
  spare_[timed].pop_back();
  return event;
}

void EventPools::give_back(ze_event_handle_t event, bool timed) {
  const ze_result_t result = ze.EventHostReset(event);
  if (result != ZE_RESULT_SUCCESS) return log_failure(result, "resetting an event");
  const std::scoped_lock lock(mutex_);
  spare_[timed].push_back(event);
}

}  // namespace cp::level_zero
