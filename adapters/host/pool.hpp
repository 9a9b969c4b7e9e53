// The threads that run blocks, shared by all host devices.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace cp::host {

class Pool {
 public:
  using Work = std::function<void(uint64_t first, uint64_t end)>;

  static Pool& get();

  // The processors that this process may use.
  static uint32_t width();

  // Runs `work` over [0, count) in pieces of at least `grain`, on the caller and on idle threads. Throws the
  // first failure, after which no further piece starts.
  void run(uint64_t count, uint64_t grain, const Work& work);

  // The same on the caller alone, unless the work calls hand_over().
  void run_in_order(uint64_t count, const Work& work);

  // For work that run() has started, and that waits for other work. Starts one more thread, which does
  // [first, end) in the caller's place and then takes further pieces. False if there can be no more threads.
  static bool hand_over(uint64_t first, uint64_t end) noexcept;

  // Runs each of [0, count) on a thread of its own, all at once.
  static void run_together(uint64_t count, const Work& work);

 private:
  struct Job;

  Pool();
  void serve();
  void leave(Job& job);
  void finish(Job& job);

  static thread_local Job* current_job_;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  std::deque<Job*> jobs_;
};

// Starts a thread that takes none of the application's asynchronous signals.
std::thread start_thread(std::function<void()> body);

}  // namespace cp::host
