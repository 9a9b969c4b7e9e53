#include "scheduler.hpp"

#include <algorithm>
#include <bit>
#include <thread>

namespace cp::host {
namespace {

constexpr uint32_t warp_size = 32;

using Lanes = uint32_t;  // One bit for each lane of a warp.

template <class Visit>
void for_each_lane(Lanes lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

bool waits_for(int32_t state, Wait wait) { return state / region_limit == static_cast<int32_t>(wait); }

class Warp {
 public:
  Warp(PausedThreads& threads, uint32_t first, uint32_t count)
      : threads_(threads), first_(first), size_(std::min(warp_size, count - first)) {}

  Lanes all() const { return ~0U >> (warp_size - size_); }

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
    while (lanes != 0) {
      const uint32_t leader = first_ + std::countr_zero(lanes);
      const WarpOperation operation = threads_.operation[leader];
      const Lanes group =
          lanes & those([&](uint32_t thread) {
            return threads_.operation[thread] == operation && threads_.mask[thread] == threads_.mask[leader];
          });
      visit(operation, group);
      lanes &= ~group;
    }
  }

  // Ends each warp function whose lanes have all arrived or finished.
  void release_complete() {
    const Lanes waiting = those([&](uint32_t thread) { return waits_for(state(thread), Wait::warp); });
    if (waiting == 0) return;
    const Lanes running = those([&](uint32_t thread) { return state(thread) != finished; });
    for_each_group(waiting, [&](WarpOperation operation, Lanes group) {
      // A turn comes just before `active`, so the lanes that ask for it at one time are at one place.
      if (operation == WarpOperation::active || (mask_of(group) & running & ~group) == 0)
        release(operation, group);
    });
  }

  // Ends the warp function for the lanes in that state, without the others that its mask names.
  void release_incomplete(int32_t stuck) {
    for_each_group(those([&](uint32_t thread) { return state(thread) == stuck; }),
                   [&](WarpOperation operation, Lanes group) { release(operation, group); });
  }

 private:
  int32_t& state(uint32_t thread) { return threads_.state[thread]; }
  Lanes mask_of(Lanes group) const { return threads_.mask[first_ + std::countr_zero(group)]; }

  template <class Test>
  Lanes those(Test test) const {
    Lanes lanes = 0;
    for (uint32_t lane = 0; lane < size_; ++lane) lanes |= Lanes{test(first_ + lane)} << lane;
    return lanes;
  }

  void release(WarpOperation operation, Lanes group) {
    compute(operation, group);
    for_each_lane(
        group, [&](uint32_t lane) { state(first_ + lane) += state_of(Wait::turn) - state_of(Wait::warp); });
  }

  void give(Lanes lanes, uint32_t result) {
    for_each_lane(lanes, [&](uint32_t lane) { threads_.value[first_ + lane] = result; });
  }

  // A source lane that takes no part gives 0.
  template <class Value>
  void shuffle(Value* values, Lanes met) {
    const uint32_t* sources = &threads_.source_lane[first_];
    std::array<Value, warp_size> offered{};
    if (met == ~0U) {
      std::copy_n(values, warp_size, offered.begin());
      for (uint32_t lane = 0; lane < warp_size; ++lane) values[lane] = offered[sources[lane] % warp_size];
      return;
    }
    for_each_lane(met, [&](uint32_t lane) { offered[lane] = values[lane]; });
    for_each_lane(met, [&](uint32_t lane) { values[lane] = offered[sources[lane] % warp_size]; });
  }

  template <class Combine>
  void reduce(Lanes met, uint32_t result, Combine combine) {
    for_each_lane(met & mask_of(met),
                  [&](uint32_t lane) { result = combine(result, threads_.value[first_ + lane]); });
    give(met, result);
  }

  void match(Lanes met) {
    auto& values = threads_.wide_value;
    for (Lanes left = met; left != 0;) {
      const uint64_t value = values[first_ + std::countr_zero(left)];
      const Lanes equal = left & those([&](uint32_t thread) { return values[thread] == value; });
      for_each_lane(equal, [&](uint32_t lane) { values[first_ + lane] = equal & mask_of(met); });
      left &= ~equal;
    }
  }

  PausedThreads& threads_;
  uint32_t first_;  // The thread that is lane 0.
  uint32_t size_;
};

template <class Visit>
void for_each_warp(PausedThreads& threads, uint32_t count, Visit visit) {
  for (uint32_t first = 0; first < count; first += warp_size) visit(Warp(threads, first, count));
}

// The least state that is `lowest` or more.
int32_t least_from(const PausedThreads& threads, uint32_t count, int32_t lowest) {
  int32_t least = finished;
  for (uint32_t thread = 0; thread < count; ++thread)
    least = std::min(least, threads.state[thread] < lowest ? finished : threads.state[thread]);
  return least;
}

// What a kernel polls may be written by another block, which may need this processor.
void share_processor() {
  constexpr uint32_t polls_between_yields = 64;
  thread_local uint32_t polls = 0;
  if (++polls % polls_between_yields == 0) std::this_thread::yield();
}

}  // namespace

int32_t schedule(PausedThreads* threads, uint32_t count, int32_t least) noexcept {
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
  if (waits_for(least, Wait::poll)) share_processor();
  // Nothing else can run, so all the threads that poll go on, or else all that are at a barrier.
  const int32_t first = least - least % region_limit;
  const int32_t change = state_of(Wait::turn) - first;
  for (uint32_t thread = 0; thread < count; ++thread) {
    int32_t& state = threads->state[thread];
    state += state >= first && state < first + region_limit ? change : 0;
  }
  return least + change;
}

void exchange(PausedThreads* threads, uint32_t count, WarpOperation operation) noexcept {
  for_each_warp(*threads, count, [&](Warp warp) {
    if (operation <= WarpOperation::wide_shuffle) return warp.compute(operation, warp.all());
    warp.for_each_group(warp.all(), [&](WarpOperation, Lanes group) { warp.compute(operation, group); });
  });
}

}  // namespace cp::host
