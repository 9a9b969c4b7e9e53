// test-soak SECONDS [--leak]: threads create, build, launch and release, and what the process holds stays
// flat. With --leak each job forgets an image, which shows that the check can fail.
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <chrono>
#include <future>
#include <iostream>
#include <thread>

#include "job.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#ifdef ON_STAND_IN
#include "stand_in.hpp"
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
extern "C" size_t __sanitizer_get_current_allocated_bytes();
#endif

namespace {

constexpr int thread_count = 16;
constexpr int jobs_per_thread = 4;
constexpr size_t fewest_rounds = 6;

struct Gauge {
  const char* name;
  size_t (*read)();
  size_t slack;  // Tables and spare events grow to the most that the threads ever needed at once.
  size_t slack_per_round = 0;
  std::vector<size_t> samples{};
};

size_t heap_bytes() {
#ifdef SANITIZED
  return __sanitizer_get_current_allocated_bytes();
#else
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#endif
}

[[maybe_unused]] size_t resident_bytes() {
  malloc_trim(0);
  return *cp::parse_number(cp::split(cp::read_file("/proc/self/statm"), ' ').at(1)) * getpagesize();
}

[[maybe_unused]] size_t mappings() { return std::ranges::count(cp::read_file("/proc/self/maps"), '\n'); }

bool on_cuda() { return std::string_view(cp::Device::best().adapter()) == "cuda"; }

std::vector<Gauge> gauges() {
  // NVRTC keeps a little of each compilation. The smallest leak in each job would be four times as much.
  const size_t kept_by_compiler = on_cuda() ? 512 : 0;
  return {{"heap bytes", heap_bytes, 128 << 10, kept_by_compiler},
#ifndef SANITIZED  // A sanitizer keeps freed memory back.
          {"resident bytes", resident_bytes, 16 << 20},
          {"mappings", mappings, 64},
#endif
#ifdef ON_STAND_IN
          {"driver objects", stand_in::live_objects, 4 * thread_count},
#endif
          {"file descriptors", [] { return cp::list_folder("/proc/self/fd").size(); }, 0}};
}

// Threads that last, and do the same work in each round.
class Crew {
 public:
  explicit Crew(const std::function<void(int)>& work) {
    for (int thread = 0; thread < thread_count; ++thread) {
      threads_.emplace_back([this, work, thread] {
        for (meeting_.arrive_and_wait(); !dismissed_; meeting_.arrive_and_wait()) {
          try {
            work(thread);
          } catch (const std::exception&) {
            errors_.at(thread) = std::current_exception();
          }
          meeting_.arrive_and_wait();
        }
      });
    }
  }

  ~Crew() {
    dismissed_ = true;
    meeting_.arrive_and_wait();
  }

  void run_round() {
    meeting_.arrive_and_wait();  // They start.
    meeting_.arrive_and_wait();  // They are done.
    for (const std::exception_ptr& error : errors_)
      if (error) std::rethrow_exception(error);
  }

 private:
  std::barrier<> meeting_{thread_count + 1};
  bool dismissed_ = false;
  std::array<std::exception_ptr, thread_count> errors_;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

// Half of the threads share a context that lasts. One build in each round runs the compilers.
void run_jobs(int thread, const cp::Context& shared, bool leak) {
  for (int job = 0; job < jobs_per_thread; ++job) {
    faults::run_job(faults::run_once, thread % 2 ? shared : cp::Context(),
                    thread + job ? 0 : CP_BUILD_NO_CACHE);
    if (leak) cpImageRetain(cp::Image::from_code(std::string(2048, '/'), "forgotten.cu").get());
  }
}

// The first third of the rounds warms up.
bool stayed_flat(const Gauge& gauge) {
  const size_t settled =
      *std::max_element(gauge.samples.begin(), gauge.samples.begin() + gauge.samples.size() / 3);
  const size_t slack = gauge.slack + gauge.slack_per_round * (gauge.samples.size() * 2 / 3);
  const size_t last = gauge.samples.back();
  std::cout << gauge.name << ": " << gauge.samples.front() << " after one round, at most " << settled
            << " in the first third, " << last << " at the end\n";
  if (last > settled + slack) std::cout << "FAILED: " << gauge.name << " grew by more than " << slack << '\n';
  return last <= settled + slack;
}

bool soak(std::chrono::seconds duration, bool leak) {
  const cp::Context shared(cp::Device::all());
  faults::run_job(faults::run_once);
  std::vector<Gauge> all = gauges();
  for (Gauge& gauge : all) gauge.samples.reserve(1 << 16);
  // New threads in each round show what libcp keeps for a thread that ended. NVIDIA's libraries do keep some.
  const std::launch launch = on_cuda() ? std::launch::deferred : std::launch::async;
  Crew crew([&](int thread) { std::async(launch, run_jobs, thread, std::cref(shared), leak).get(); });
  size_t rounds = 0;
  for (const auto end = std::chrono::steady_clock::now() + duration;
       rounds < fewest_rounds || std::chrono::steady_clock::now() < end; ++rounds) {
    crew.run_round();
    for (const cp::Device device : cp::Device::all()) cp::check(cpMemTrimPool(shared.get(), device.get(), 0));
#ifdef ON_STAND_IN
    stand_in::take_calls();
#endif
    for (Gauge& gauge : all) gauge.samples.push_back(gauge.read());
  }
  std::cout << rounds * thread_count * jobs_per_thread << " jobs in " << rounds << " rounds of "
            << thread_count << " threads on " << cp::Device::best().name() << '\n';
  return std::ranges::count_if(all, std::not_fn(stayed_flat)) == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto seconds = cp::parse_number(argc > 1 ? argv[1] : "");
  const bool leak = argc == 3 && std::string_view(argv[2]) == "--leak";
  if (!seconds || argc != 2 + leak) {
    std::cerr << "usage: test-soak SECONDS [--leak]\n";
    return 2;
  }
  return soak(std::chrono::seconds(*seconds), leak) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "test-soak: " << error.what() << '\n';
  return 1;
}
