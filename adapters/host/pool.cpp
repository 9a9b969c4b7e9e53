#include "pool.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <vector>

#include "support/error.hpp"

namespace cp::host {

// About as many blocks as a GPU holds at once.
constexpr uint32_t most_helpers = 4096;

thread_local Pool::Job* Pool::current_job_ = nullptr;

struct Pool::Job {
  const Work& work;
  uint64_t count;
  uint64_t grain;
  std::atomic<uint64_t> next = 0;
  std::atomic_flag failed{};
  std::exception_ptr failure;
  uint32_t helpers = 0;  // Guarded by the pool's mutex.

  // Pieces shrink as the work runs out, so that there are few of them and the threads still end together.
  // The range is work that was handed over, which comes first.
  void take_pieces(uint64_t given_first = 0, uint64_t given_end = 0) noexcept {
    current_job_ = this;
    try {
      if (given_first < given_end) work(given_first, given_end);
      for (uint64_t first = next; first < count;) {
        const uint64_t size = std::min(count - first, std::max(grain, (count - first) / (4 * width())));
        if (!next.compare_exchange_weak(first, first + size)) continue;
        work(first, first + size);
        first = next;
      }
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
      next = count;
    }
    current_job_ = nullptr;
  }
};

std::thread start_thread(std::function<void()> body) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF}) sigdelset(&blocked, own);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  try {
    std::thread thread(std::move(body));
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return thread;
  } catch (const std::exception& error) {
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    fail(CP_RESULT_ERROR_OUT_OF_MEMORY, "cannot start a thread: ", error.what());
  }
}

Pool& Pool::get() {
  static Pool& pool = *new Pool;  // Never destroyed: queues may still run while static objects are.
  return pool;
}

uint32_t Pool::width() {
  static const uint32_t processors = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0
               ? CPU_COUNT(&allowed)
               : std::max(1U, std::thread::hardware_concurrency());
  }();
  return processors;
}

Pool::Pool() {
  try {
    for (uint32_t i = 1; i < width(); ++i) start_thread([this] { serve(); }).detach();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work.
  }
}

void Pool::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    posted_.wait(lock, [&] { return !jobs_.empty(); });
    Job& job = *jobs_.front();
    ++job.helpers;
    lock.unlock();
    job.take_pieces();
    lock.lock();
    leave(job);
  }
}

// Needs the lock.
void Pool::leave(Job& job) {
  std::erase(jobs_, &job);
  if (--job.helpers == 0) left_.notify_all();
}

bool Pool::hand_over(uint64_t first, uint64_t end) noexcept {
  Job* const job = current_job_;
  if (job == nullptr || (first == end && job->next == job->count)) return false;
  Pool& pool = get();
  const std::scoped_lock lock(pool.mutex_);
  if (job->helpers >= most_helpers) return false;
  try {
    start_thread([&pool, job, first, end] {
      job->take_pieces(first, end);
      const std::scoped_lock ending(pool.mutex_);
      pool.leave(*job);
    }).detach();
  } catch (const std::exception&) {
    return false;
  }
  ++job->helpers;
  return true;
}

void Pool::run(uint64_t count, uint64_t grain, const Work& work) {
  if (count <= grain) return work(0, count);
  Job job{work, count, grain};
  std::unique_lock lock(mutex_);
  jobs_.push_back(&job);
  lock.unlock();
  posted_.notify_all();
  finish(job);
}

void Pool::run_in_order(uint64_t count, const Work& work) {
  Job job{work, count, count};
  finish(job);
}

// Works on the job until nothing is left, and waits for its helpers.
void Pool::finish(Job& job) {
  job.take_pieces();
  std::unique_lock lock(mutex_);
  std::erase(jobs_, &job);
  left_.wait(lock, [&] { return job.helpers == 0; });
  if (job.failure) std::rethrow_exception(job.failure);
}

void Pool::run_together(uint64_t count, const Work& work) {
  // Nothing starts until every thread exists, since a block might wait for one that never comes.
  std::promise<bool> all_started;
  const std::shared_future<bool> go = all_started.get_future();
  std::vector<std::future<void>> blocks;
  try {
    blocks.reserve(count);
    for (uint64_t i = 0; i < count; ++i) {
      blocks.push_back(std::async(std::launch::async, [&work, go, i] {
        if (go.get()) work(i, i + 1);
      }));
    }
  } catch (...) {
    all_started.set_value(false);
    throw;
  }
  all_started.set_value(true);
  for (std::future<void>& block : blocks) block.get();
}

}  // namespace cp::host
