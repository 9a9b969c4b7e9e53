// Timing libcp and a baseline in turns.
#pragma once

#include <chrono>
#include <cp/cp.hpp>
#include <functional>

namespace cp::bench {

// One timing, in seconds.
using Sample = std::function<double()>;

// Seconds for each of `times` calls.
template <class Work>
double seconds_each(size_t times, Work work) {
  const auto start = std::chrono::steady_clock::now();
  for (size_t i = 0; i < times; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(times);
}

// Prints and keeps a row: both medians, and the quartiles of each round's difference and ratio.
void compare(const std::string& name, int rounds, const Sample& ours, const Sample& baseline = {});

// A context whose queues have been used and waited for, and whose native handles only libcp has.
class IdleContext {
 public:
  IdleContext();

  void allocate_and_free(size_t size) const {
    void* pointer = nullptr;
    check(cpMemAlloc(context_.get(), size, nullptr, &pointer));
    check(cpMemFree(context_.get(), pointer));
  }

 private:
  Context context_{Device::best()};
  std::vector<Queue> queues_;
};

void builds();
void frees();
void transfers();
void against_driver();
void copies();

// Makes one kind of call `times` times, for an instruction counter.
void count(const std::string& what, size_t times);
void count_on_driver(const std::string& what, size_t times);

}  // namespace cp::bench
