#include "frontends/preload/stopwatch.hpp"

#include <fcntl.h>
#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "frontends/preload/ask.hpp"
#include "frontends/preload/own_kernels.hpp"

namespace cp::preload {
namespace {

using Clock = std::chrono::steady_clock;

// A kernel may wait for something that the program has yet to do, so no wait here is without end.
constexpr std::chrono::seconds patience{10};
// A process that is killed, as a pool's workers may be, loses the times that it has not sent.
constexpr std::chrono::milliseconds sending_interval{20};
constexpr size_t most_unread = 256;
constexpr int empty_spans = 30;

// Lets this thread query events while another captures a graph.
class RelaxedCapture {
 public:
  RelaxedCapture() { CP_DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { CP_DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_); }

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

std::string own_role() {
  std::string role(PATH_MAX, '\0');
  const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  role.resize(std::max<ssize_t>(read(file, role.data(), role.size()), 0));
  close(file);
  for (const char* variable : {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID", "RANK"})
    if (const char* rank = secure_getenv(variable)) role += rank;
  return role;
}

const Turns& turns() {
  static const Turns& given = *new Turns(ask(TurnsRequest{getpid(), own_role()}));
  return given;
}

// One launch between two events.
struct Span {
  bool record_start(CUstream stream) const {
    if (!start) return false;
    const RelaxedCapture relaxed;  // The delay's first use loads it.
    enqueue_delay(stream);
    return CP_DRIVER(cuEventRecord)(start, stream) == CUDA_SUCCESS;
  }
  bool record_end(CUstream stream) const {
    return end && CP_DRIVER(cuEventRecord)(end, stream) == CUDA_SUCCESS;
  }

  Timing timing{};
  CUcontext context = nullptr;
  CUevent start = nullptr;
  CUevent end = nullptr;
};

// Its mutex is not held during a launch, which can block.
class Stopwatch {
 public:
  // A forked child has a copy of this, but no driver.
  bool is_own() const { return getpid() == process_; }

  // Returns the launch's key. The span has events if the launch is to be timed.
  uint64_t begin(bool paces, Span& span) {
    const std::scoped_lock lock(mutex_);
    const Turns& plan = turns();
    span.timing.ordinal = launches_[span.timing.unit]++;
    uint64_t key = plain_key;
    if (!plan.candidates.empty()) {
      paced_ += paces;
      if (paced_ == 0) return key;
      const uint64_t turn = (plan.skipped + paced_ - 1) / (plan.warm + plan.timed);
      const uint64_t place = (plan.skipped + paced_ - 1) % (plan.warm + plan.timed);
      if (turn >= plan.candidates.size()) return key;
      key = plan.candidates[turn];
      span.timing.turn = turn;
      if (paces && place == 0) change_turn();
      if (place < plan.warm) return key;
    }
    equip(span);
    return key;
  }

  // Times one empty kernel and two, by turns. From those cpctl learns what the events add to a span.
  void time_empty_kernels(CUstream stream) {
    const RelaxedCapture relaxed;
    for (int count = 0; count < empty_spans; ++count) {
      Span span{.timing = {.blocks = count % 2 + 1U}};
      std::unique_lock lock(mutex_);
      equip(span);
      lock.unlock();
      enqueue_delay(stream);  // Besides record_start's, since the host has more to enqueue.
      const bool begun = span.record_start(stream);
      for (uint64_t launch = 0; launch < span.timing.blocks; ++launch) enqueue_empty(stream);
      end(span, begun && span.record_end(stream));
    }
  }

  void end(const Span& span, bool timed) {
    const std::scoped_lock lock(mutex_);
    if (timed) {
      unread_.push_back(span);
    } else {
      give_back(span);
      if (span.timing.seconds < 0) timings_.push_back(span.timing);
    }
    // While candidates take turns, each change of turn does this.
    const bool due = turns().candidates.empty() && Clock::now() > sent_ + sending_interval;
    if (due || unread_.size() > most_unread) read_events(false);
    if (due) send();
  }

  void finish() {
    const std::scoped_lock lock(mutex_);
    read_events(true);
    unread_.clear();
    send();
    for (const auto& [context, events] : spare_)
      for (CUevent event : events) CP_DRIVER(cuEventDestroy_v2)(event);
    spare_.clear();
  }

 private:
  void equip(Span& span) {
    CP_DRIVER(cuCtxGetCurrent)(&span.context);
    span.start = take_event(span.context);
    span.end = take_event(span.context);
  }

  // Lines that a candidate kept in L2 would outlast its turn, and help or harm the next.
  void change_turn() {
    read_events(true);
    if (Clock::now() > sent_ + sending_interval) send();
    const RelaxedCapture relaxed;
    if (unread_.empty()) CP_DRIVER(cuCtxResetPersistingL2Cache)();
  }

  void read_events(bool wait) {
    if (unread_.empty()) return;
    const RelaxedCapture relaxed;
    for (auto deadline = Clock::now() + patience; !unread_.empty();) {
      Span& span = unread_.front();
      if (CP_DRIVER(cuEventQuery)(span.end) == CUDA_ERROR_NOT_READY) {
        if (!wait || !patient_) return;
        patient_ = Clock::now() < deadline;
        std::this_thread::yield();
        continue;
      }
      float milliseconds = 0;
      if (CP_DRIVER(cuEventElapsedTime)(&milliseconds, span.start, span.end) == CUDA_SUCCESS) {
        span.timing.seconds = milliseconds / 1e3;
        timings_.push_back(span.timing);
      }
      give_back(span);
      unread_.pop_front();
      deadline = Clock::now() + patience;
    }
  }

  void send() {
    if (!timings_.empty()) ask(TimingsRequest{process_, std::move(timings_)});
    timings_.clear();
    sent_ = Clock::now();
  }

  CUevent take_event(CUcontext context) {
    std::vector<CUevent>& events = spare_[context];
    CUevent event = nullptr;
    if (events.empty()) return CP_DRIVER(cuEventCreate)(&event, 0) == CUDA_SUCCESS ? event : nullptr;
    event = events.back();
    events.pop_back();
    return event;
  }

  void give_back(const Span& span) {
    for (CUevent event : {span.start, span.end})
      if (event) spare_[span.context].push_back(event);
  }

  std::mutex mutex_;
  pid_t process_ = getpid();
  uint64_t paced_ = 0;
  bool patient_ = true;
  Clock::time_point sent_ = Clock::now();
  std::deque<Span> unread_;
  std::vector<Timing> timings_;
  std::map<CUcontext, std::vector<CUevent>> spare_;
  std::map<uint32_t, uint64_t> launches_;  // By unit.
};

constinit std::atomic<Stopwatch*> started = nullptr;

// _exit may be called by a signal handler, which must not call the driver. So it has a thread do that.
sem_t exit_wanted;
sem_t exit_prepared;

Stopwatch* start() {
  // The driver has registered its exit handlers by now, so this runs before them.
  std::atexit(finish_timing);
  sem_init(&exit_wanted, 0, 0);
  sem_init(&exit_prepared, 0, 0);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([] {
    while (sem_wait(&exit_wanted) != 0) {
    }
    finish_timing();
    sem_post(&exit_prepared);
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started = new Stopwatch;
}

Stopwatch& stopwatch() {
  static Stopwatch& only = *start();
  return only;
}

}  // namespace

CUresult launch_in_turn(const Timed& timed, uint64_t blocks, CUstream stream, const Work& work) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if (CP_DRIVER(cuStreamIsCapturing)(stream, &capture) != CUDA_SUCCESS ||
      capture != CU_STREAM_CAPTURE_STATUS_NONE) {
    work.prepare(plain_key);
    return work.launch(plain_key);
  }

  static constinit std::atomic_flag used;
  if (!used.test_and_set() && turns().candidates.empty()) stopwatch().time_empty_kernels(stream);
  Span span{.timing = {.unit = timed.unit, .blocks = blocks}};
  const uint64_t key = stopwatch().begin(timed.paces, span);
  work.prepare(key);
  const bool begun = span.record_start(stream);
  CUresult result = work.launch(key);
  const bool ended = begun && result == CUDA_SUCCESS && span.record_end(stream);
  if (result != CUDA_SUCCESS && key != plain_key) {
    result = work.launch(plain_key);
    if (result == CUDA_SUCCESS) span.timing.seconds = -1;
  }
  stopwatch().end(span, ended);
  return result;
}

bool is_tuning() { return turns().timed != 0; }

void finish_timing() {
  if (Stopwatch* const running = started; running && running->is_own()) running->finish();
}

void finish_timing_for_exit() {
  if (const Stopwatch* const running = started; !running || !running->is_own()) return;
  sem_post(&exit_wanted);
  const timespec deadline{std::time(nullptr) + patience.count(), 0};
  while (sem_timedwait(&exit_prepared, &deadline) != 0 && errno == EINTR) {
  }
}

}  // namespace cp::preload
