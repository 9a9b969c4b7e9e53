// Whether a queue may have work that nothing accounts for yet. Enqueueing updates this with no lock.
#pragma once

#include <atomic>
#include <cstdint>

namespace cp::runtime {

// A queue is "settled" when all its work has ended, or lies before a marker that its context watches. One
// word holds that flag, the number of enqueueing calls in progress, and the number that have returned. So a
// thread that waits for the queue can tell whether another enqueued something meanwhile.
class Activity {
 public:
  class State {
   public:
    bool settled() const { return word_ < 0; }
    bool has_calls() const { return word_ % one_returned != 0; }

   private:
    friend Activity;
    explicit State(int64_t word) : word_(word) {}
    int64_t word_;
  };

  // Lasts for one call that may enqueue work.
  class Call {
   public:
    explicit Call(Activity& activity) noexcept : activity_(activity) {
      if (++activity.word_ < 0) [[unlikely]]
        activity.unsettle();
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { activity_.word_ += one_returned - 1; }

   private:
    Activity& activity_;
  };

  // `unsettled` is InFlight's count, to which this queue adds one while it is not settled.
  explicit Activity(std::atomic<size_t>& unsettled) : unsettled_(unsettled) {}

  State state() const { return State(word_); }

  // Marks the queue settled. The caller read `seen` from state(), and then waited for the queue or put a
  // marker in it. Does nothing if an enqueueing call was in progress then, or has begun since.
  void settle(State seen) noexcept {
    if (seen.settled() || seen.has_calls()) return;
    if (word_.compare_exchange_strong(seen.word_, seen.word_ | settled_bit)) --unsettled_;
  }

 private:
  static constexpr int64_t settled_bit = INT64_MIN;
  static constexpr int64_t one_returned = 1 << 16;

  // The count rises first, since a second thread may return from its call as soon as the flag is clear.
  [[gnu::noinline]] void unsettle() noexcept {
    ++unsettled_;
    if (word_.fetch_and(~settled_bit) >= 0) --unsettled_;
  }

  std::atomic<int64_t> word_ = settled_bit;
  std::atomic<size_t>& unsettled_;
};

}  // namespace cp::runtime
