#include "targets/cpu/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <ctime>

#include "targets/cpu/runtime.hpp"

namespace cp::cpu {
namespace {

constexpr uint32_t warp_size = 32;

using Lanes = uint32_t;  // One bit for each lane of a warp.

template <class Visit>
void for_each_lane(Lanes lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

// Loops over all lanes look a lane's bit up here, since they are vectorised only if they have no shift.
constexpr auto lane_bits = [] {
  std::array<Lanes, warp_size> bits{};
  for (uint32_t lane = 0; lane < warp_size; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

// `yes` for a lane that is one of `lanes`, and otherwise `no`. It has no branch, so that loops vectorise.
template <class Value>
Value blend(Lanes lanes, size_t lane, Value yes, Value no) {
  return no ^ ((yes ^ no) & -static_cast<Value>((lanes & lane_bits[lane]) != 0));
}

bool waits_for(int32_t state, Wait wait) { return (state & -region_limit) == state_of(wait); }

WarpOperation operation_of(uint32_t request) { return WarpOperation{request / request_operation_unit}; }

// Counts that lanes were held once more, and returns whether that has gone on for too long. It goes by the
// processor time of this thread, so that a busy machine does not cut the wait short.
bool has_lasted_too_long(Hold& hold) {
  constexpr uint32_t holds_between_readings = 64;
  constexpr int64_t most_nanoseconds = 250'000'000;
  if (++hold.times % holds_between_readings != 0) return false;
  timespec clock{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &clock);
  const int64_t now = clock.tv_sec * 1'000'000'000 + clock.tv_nsec;
  if (hold.times == holds_between_readings) hold.since = now;
  return now - hold.since > most_nanoseconds;
}

class Warp {
 public:
  Warp(PausedThreads& threads, size_t first, size_t count)
      : threads_(threads),
        first_(first),
        all_(~0U >> (warp_size - std::min<size_t>(warp_size, count - first))) {}

  // The lanes that the block has threads for.
  Lanes all() const { return all_; }

  // Carries out a warp function for the lanes that have met in it.
  void compute(WarpOperation operation, Lanes met) {
    switch (operation) {
      case WarpOperation::none:
        return;
      case WarpOperation::shuffle:
        return shuffle(&threads_.value[first_], met);
      case WarpOperation::wide_shuffle:
        return shuffle(&threads_.wide_value[first_], met);
      case WarpOperation::add:
        return reduce(met, 0, std::plus());
      case WarpOperation::min:
        return reduce(met, UINT32_MAX, std::ranges::min);
      case WarpOperation::max:
        return reduce(met, 0, std::ranges::max);
      case WarpOperation::bit_and:
        return reduce(met, UINT32_MAX, std::bit_and());
      case WarpOperation::bit_or:
        return reduce(met, 0, std::bit_or());
      case WarpOperation::bit_xor:
        return reduce(met, 0, std::bit_xor());
      case WarpOperation::match:
        return match(met);
      case WarpOperation::active:
        return give(met, met);
    }
  }

  // Splits `lanes` into the groups that can meet: those with one operation and mask, wherever they call it.
  template <class Visit>
  void for_each_group(Lanes lanes, Visit visit) {
    for (size_t thread = first_; thread < first_ + warp_size; ++thread)
      threads_.mask[thread] |= (threads_.request[thread] & request_full_mask) != 0 ? ~0U : 0;
    while (lanes != 0) {
      const auto operation = operation_of(threads_.request[first_ + std::countr_zero(lanes)]);
      const auto asks_the_same = [=](uint32_t request) { return operation_of(request) == operation; };
      Lanes group = lanes & those_with(threads_.request, asks_the_same);
      if (names_itself(lanes)) group &= those(threads_.mask, mask_of(lanes));
      visit(operation, group);
      lanes &= ~group;
    }
  }

  // Ends each warp function whose lanes have all arrived or finished.
  void release_complete() {
    const Lanes waiting =
        those_with(threads_.state, [](int32_t state) { return waits_for(state, Wait::warp); });
    if (waiting == 0) return;
    const Lanes running = waiting == all_ ? all_ : all_ & ~those(threads_.state, finished);
    for_each_group(waiting, [&](WarpOperation operation, Lanes group) {
      // `active` waits for no one: a turn just before it has gathered the lanes that are at that place.
      if (operation == WarpOperation::active || (mask_of(group) & running & ~group) == 0)
        release(operation, group);
    });
  }

  // Ends the warp function for the lanes in state `stuck`, without the others that its mask names.
  void release_incomplete(int32_t stuck) {
    for_each_group(those(threads_.state, stuck),
                   [&](WarpOperation operation, Lanes group) { release(operation, group); });
  }

  // Makes the lanes whose turn is `due` poll instead, if another lane polls earlier in the kernel. Returns
  // false once they have waited too long.
  bool hold_for_earlier_lanes(int32_t due) {
    const Lanes lanes = those(threads_.state, due);
    if (lanes == 0) return true;
    const int32_t held = state_of(Wait::poll, due % region_limit);
    const auto polls_earlier = [=](int32_t state) { return waits_for(state, Wait::poll) && state < held; };
    Hold& hold = threads_.holds[first_ / warp_size];
    if (those_with(threads_.state, polls_earlier) == 0) {
      if (hold.state == held) hold = {};
      return true;
    }
    change(threads_.state, lanes, [=](int32_t) { return held; });
    if (held > hold.state) hold = {.state = held};
    return held != hold.state || !has_lasted_too_long(hold);
  }

 private:
  Lanes mask_of(Lanes group) const { return threads_.mask[first_ + std::countr_zero(group)]; }

  // Whether the first of `lanes` is in its own mask, as CUDA requires. Programs break that rule to take a
  // vote among the lanes below each one. Such a lane meets all the others, whatever their masks.
  bool names_itself(Lanes lanes) const { return (mask_of(lanes) & lanes & -lanes) != 0; }

  // The lanes whose element passes a test, or equals a value.
  template <class Element, class Test>
  Lanes those_with(const PausedThreads::Each<Element>& elements, Test test) const {
    Lanes lanes = 0;
    for (size_t lane = 0; lane < warp_size; ++lane)
      lanes |= lane_bits[lane] & -Lanes{test(elements[first_ + lane])};
    return lanes & all_;
  }
  template <class Element>
  Lanes those(const PausedThreads::Each<Element>& elements, Element value) const {
    return those_with(elements, [=](Element each) { return each == value; });
  }

  // Replaces the element of each of `lanes` with a function of it.
  template <class Element, class Change>
  void change(PausedThreads::Each<Element>& elements, Lanes lanes, Change changed) const {
    Element* own = &elements[first_];
    for (size_t lane = 0; lane < warp_size; ++lane)
      own[lane] = blend<Element>(lanes, lane, changed(own[lane]), own[lane]);
  }

  void release(WarpOperation operation, Lanes group) {
    compute(operation, group);
    change(threads_.state, group,
           [](int32_t state) { return state - state_of(Wait::warp) + state_of(Wait::turn); });
  }

  void give(Lanes lanes, uint32_t result) {
    change(threads_.value, lanes, [=](uint32_t) { return result; });
  }

  // Gives each lane in `met` the value of its source lane, or 0 if that lane takes no part.
  template <class Value>
  void shuffle(Value* values, Lanes met) {
    const uint32_t* sources = &threads_.request[first_];
    std::array<Value, warp_size> offered;
    std::memcpy(offered.data(), values, sizeof offered);
    if (met == ~0U) {
#pragma GCC unroll 32
      for (size_t lane = 0; lane < warp_size; ++lane) values[lane] = offered[sources[lane] % warp_size];
      return;
    }
    for_each_lane(~met, [&](uint32_t lane) { offered[lane] = 0; });
    for_each_lane(met, [&](uint32_t lane) { values[lane] = offered[sources[lane] % warp_size]; });
  }

  template <class Combine>
  void reduce(Lanes met, uint32_t neutral, Combine combine) {
    uint32_t* values = &threads_.value[first_];
    const auto total = [&](Lanes counted) {
      uint32_t result = neutral;
      for (size_t lane = 0; lane < warp_size; ++lane)
        result = combine(result, blend(counted, lane, values[lane], neutral));
      return result;
    };
    if (names_itself(met)) return give(met, total(met & mask_of(met)));
    std::array<uint32_t, warp_size> results{};
    for_each_lane(met, [&](uint32_t lane) { results[lane] = total(met & threads_.mask[first_ + lane]); });
    for_each_lane(met, [&](uint32_t lane) { values[lane] = results[lane]; });
  }

  void match(Lanes met) {
    auto& values = threads_.wide_value;
    for (Lanes left = met; left != 0;) {
      const Lanes equal = left & those(values, values[first_ + std::countr_zero(left)]);
      change(values, equal, [result = equal & mask_of(met)](uint64_t) { return result; });
      left &= ~equal;
    }
  }

  PausedThreads& threads_;
  size_t first_;  // The thread that is lane 0.
  Lanes all_;
};

template <class Visit>
void for_each_warp(PausedThreads& threads, uint32_t count, Visit visit) {
  for (uint32_t first = 0; first < count; first += warp_size) visit(Warp(threads, first, count));
}

// The least state that is `lowest` or more.
int32_t least_from(const PausedThreads& threads, uint32_t count, int32_t lowest) {
  // With its sign bit cleared, the distance to a lower state is greater than that to any other.
  int32_t distance = finished - lowest;
  for (size_t thread = 0; thread < count; ++thread)
    distance = std::min(distance, (threads.state[thread] - lowest) & INT32_MAX);
  return lowest + distance;
}

// Does what `schedule` does, except that it holds no lanes.
int32_t next_turn(PausedThreads* threads, uint32_t count, int32_t least) {
  if (waits_for(least, Wait::warp)) {
    const int32_t first_in_warp = least;
    for_each_warp(*threads, count, [](Warp warp) { warp.release_complete(); });
    least = least_from(*threads, count, state_of(Wait::turn));
    // The missing lanes can never come. CUDA leaves that undefined, but programs that give a full mask inside
    // a branch expect the lanes that are there to go on.
    if (least >= state_of(Wait::barrier)) {
      for_each_warp(*threads, count, [&](Warp warp) { warp.release_incomplete(first_in_warp); });
      return state_of(Wait::turn, first_in_warp % region_limit);
    }
  }
  if (waits_for(least, Wait::turn)) return least;
  if (waits_for(least, Wait::poll)) note_poll();
  // Nothing else can run, so all the threads that poll go on, or else all that are at a barrier.
  const int32_t first = least - least % region_limit;
  const int32_t change = state_of(Wait::turn) - first;
  for (uint32_t thread = 0; thread < count; ++thread) {
    int32_t& state = threads->state[thread];
    state += state >= first && state < first + region_limit ? change : 0;
  }
  return least + change;
}

}  // namespace

int32_t schedule(PausedThreads* threads, uint32_t count, int32_t least, uint32_t* rejoins) noexcept {
  const int32_t due = next_turn(threads, count, least);
  const std::atomic_ref holds_lanes(*rejoins);
  if (holds_lanes.load(std::memory_order_relaxed) == 0) return due;
  for_each_warp(*threads, count, [&](Warp warp) {
    if (!warp.hold_for_earlier_lanes(due)) holds_lanes.store(0, std::memory_order_relaxed);
  });
  return due;
}

void exchange(PausedThreads* threads, uint32_t count, WarpOperation operation) noexcept {
  for_each_warp(*threads, count, [&](Warp warp) {
    if (operation <= WarpOperation::wide_shuffle) return warp.compute(operation, warp.all());
    warp.for_each_group(warp.all(), [&](WarpOperation, Lanes group) { warp.compute(operation, group); });
  });
}

}  // namespace cp::cpu
