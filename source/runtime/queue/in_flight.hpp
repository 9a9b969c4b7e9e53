// The work that a context's queues have not finished. Memory and code must outlast it.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <mutex>

namespace cp::runtime {

class Queue;

// A place in one queue, which tells when the commands before it have ended. It is not an Event, because an
// Event keeps its context alive, and a context must be able to own its markers.
class Marker {
 public:
  virtual ~Marker() = default;
  virtual bool is_done() = 0;
  virtual void wait() = 0;
};

// Tracks a context's unfinished work, by putting markers in its queues. It never disturbs an application's
// stream capture: a captured queue takes no marker, so its earlier work counts as running until the capture
// is over. A host function may call only idle().
class InFlight {
 public:
  // A moment in the life of the context. It has "passed" when all work that was enqueued before it, on any
  // of the queues, has ended. Later moments have higher numbers, and pass later.
  using Moment = uint64_t;

  void add(Queue& queue);
  // Forgets a queue that is ending. Returns true if it waited for the queue's work.
  bool remove(Queue& queue) noexcept;

  // True only if nothing can be running. It asks no driver, and takes no lock.
  bool idle() const { return unsettled_ == 0; }
  // Keeps idle() false: one for each busy or exposed queue, and one while any marker is not done.
  std::atomic<size_t>& unsettled() { return unsettled_; }
  // Whether all work that libcp knows of has ended. It asks the drivers.
  bool is_drained() noexcept;

  // Waits for one of the queues, and notes that its work so far has ended.
  void wait_for(Queue& queue);

  Moment now() noexcept;
  // The latest moment known to have passed. It asks no driver.
  Moment passed() const { return passed_; }
  // Asks the drivers, and returns the latest moment that has passed, ignoring the work of `except`.
  Moment poll(const Queue* except = nullptr) noexcept;
  // Waits until the moment has passed. False if it cannot, because a queue is being captured.
  bool wait(Moment moment) noexcept;

  // Shares an object that enqueued commands may use. When the last returned pointer goes, which must be
  // before the context does, the object is "retired": it lives until the work enqueued by then has ended.
  template <class T>
  std::shared_ptr<T> share(std::shared_ptr<T> object) {
    T* const pointer = object.get();
    return {pointer, [this, entry = std::list{Retired{0, std::move(object)}}](T*) mutable { retire(entry); }};
  }
  bool has_retired() const { return retired_count_ != 0; }
  // Destroys the retired objects that nothing uses any more.
  void collect() noexcept;

 private:
  // `moment` and all later ones have not passed until the marker is done.
  struct Mark {
    Moment moment;
    std::shared_ptr<Marker> marker;
  };

  struct Lane {
    Queue* queue;
    Moment last_without_calls;  // When the queue was last seen with no enqueueing call in progress.
    std::deque<Mark> marks{};
    Moment owed = 0;  // The earliest moment that still needs a marker in this queue, or 0.

    Moment first_open() const { return !marks.empty() ? marks.front().moment : owed ? owed : UINT64_MAX; }
  };

  struct Retired {
    Moment moment;
    std::shared_ptr<const void> object;
  };

  void retire(std::list<Retired>& entry) noexcept;

  // The caller of these holds mutex_.
  Moment begin_moment() noexcept;
  void count_open(bool any) noexcept;
  Moment advance(const Queue* except = nullptr) noexcept;
  static void advance(Lane& lane) noexcept;
  void advance_ended() noexcept;
  std::shared_ptr<Marker> marker_before(Moment moment) noexcept;
  void date_unreachable() noexcept;

  std::atomic<size_t> unsettled_ = 0;
  std::atomic<Moment> last_ = 0;  // Changed only under the lock.
  std::atomic<Moment> passed_ = 0;
  std::atomic<size_t> retired_count_ = 0;

  std::mutex mutex_;
  bool any_open_ = false;  // Some moment has not passed, which counts once in `unsettled_`.
  std::list<Lane> lanes_;
  std::deque<Mark> ended_;          // The last markers of queues released with work running, by moment.
  std::list<Retired> unreachable_;  // Retired objects that a launch in progress may still enqueue.
  std::list<Retired> retired_;      // The other retired objects, by moment.
};

}  // namespace cp::runtime
