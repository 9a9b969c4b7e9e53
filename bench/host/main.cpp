// Times the host adapter against OpenCL runtimes, shuffles against a tree, and policies against none. All run
// interleaved in one process. It prints the tables of docs/host.md.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <thread>

#include "../support/spread.hpp"
#include "embedded/kernels.hpp"
#include "embedded/sums.hpp"
#include "runtime.hpp"
#include "support/error.hpp"

namespace cp::bench {
namespace {

constexpr int rounds = 21;
constexpr int launches = 16;  // In each timing.

struct Contender {
  Runtime& runtime;
  Case chosen;
};

// Milliseconds for one launch, in each round. The time of all threads on a processor suffers less from other
// programs than the clock's does, but includes that of threads which spin while they wait for work.
struct Timings {
  std::vector<double> clock;
  std::vector<double> processor;
};

void measure(const Contender& contender, Timings& timings) {
  // The last contender's threads get time to fall asleep, and this one's arrays get into the caches.
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  contender.runtime.run(contender.chosen, 2);
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t used = std::clock();
  contender.runtime.run(contender.chosen, launches);
  const std::chrono::duration<double, std::milli> passed = std::chrono::steady_clock::now() - start;
  timings.clock.push_back(passed.count() / launches);
  timings.processor.push_back(1000.0 * static_cast<double>(std::clock() - used) / CLOCKS_PER_SEC / launches);
}

// Checks that all give the first one's results. Small integers make every sum exact.
void check_results(const std::vector<Contender>& contenders, size_t count) {
  std::vector<float> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i * 7 % 11 + 1);
  std::vector<float> expected;
  for (const auto& [runtime, chosen] : contenders) {
    runtime.reset(values);
    runtime.run(chosen, 1);
    const std::vector<float> output = runtime.output();
    if (expected.empty()) expected = output;
    const auto is_near = [most = chosen.tolerance](float a, float b) { return std::abs(a - b) <= most; };
    if (!std::ranges::equal(output, expected, is_near) || output == std::vector<float>(count))
      fail(CP_RESULT_ERROR_INTERNAL, chosen.kernel, " gives different results, or none, on ", runtime.name());
  }
}

std::vector<Timings> race(const std::vector<Contender>& contenders, size_t count) {
  check_results(contenders, count);
  std::vector<Timings> timings(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < contenders.size(); ++i) measure(contenders[i], timings[i]);
  }
  return timings;
}

// One contender's time divided by another's, round by round.
struct Ratio {
  Ratio(const Timings& above, const Timings& below)
      : clock(of(above.clock, below.clock)), processor(of(above.processor, below.processor)) {}

  static Spread of(std::vector<double> above, const std::vector<double>& below) {
    std::ranges::transform(above, below, above.begin(), std::divides());
    return spread(above);
  }

  void print() const {
    std::printf(" %.2f (%.2f to %.2f) | %.2f |", clock.median, clock.low, clock.high, processor.median);
  }

  Spread clock;
  Spread processor;
};

void heading(const std::string& title, const std::vector<std::string>& columns) {
  std::printf("%s\n\n| %s |\n|", title.c_str(), join(columns, " | ").c_str());
  for (size_t i = 0; i < columns.size(); ++i) std::printf("---|");
  std::printf("\n");
}

void start_row(const Case& chosen, const Timings& timings) {
  std::printf("| %s | %.3f |", chosen.title.c_str(), spread(timings.clock).median);
}

void against_opencl() {
  constexpr int count = 1 << 20;
  constexpr std::array<uint32_t, 2> line{count / 256, 1};
  const std::vector<Case> cases{
      {"saxpy, 2^20", "saxpy", count, line, {256, 1}},
      {"five-point stencil, 1024 by 1024", "stencil", 1024, {32, 128}, {32, 8}},
      {"tiled matmul, 256 by 256", "matmul", 256, {16, 16}, {16, 16}},
      {"reduction with barriers, 2^20", "reduction", count, line, {256, 1}},
      {"saxpy in a grid-stride loop, 2^20", "grid_stride", count, {64, 1}, {256, 1}},
      {"matmul without tiles, 256 by 256", "plain_matmul", 256, {16, 16}, {16, 16}},
      {"`expf`, 2^20", "gaussian", count, line, {256, 1}, 1e-5F},
      {"`sinf`, 2^20", "wave", count, line, {256, 1}, 1e-5F}};
  const auto libcp = open_libcp(embedded::kernels, count, {});
  const auto baselines = open_baselines(embedded::kernels, count);
  std::vector<std::string> columns{"kernel", "ms"};
  for (const auto& baseline : baselines)
    columns.insert(columns.end(), {cat("against ", baseline->name(), " (quartiles)"), "by processor time"});
  heading("How many times as fast libcp is", columns);
  std::vector<std::array<double, 2>> products(baselines.size(), {1, 1});
  for (const Case& chosen : cases) {
    std::vector<Contender> contenders{{*libcp, chosen}};
    for (const auto& baseline : baselines) contenders.push_back({*baseline, chosen});
    const std::vector<Timings> timings = race(contenders, count);
    start_row(chosen, timings[0]);
    for (size_t i = 0; i < baselines.size(); ++i) {
      const Ratio ratio(timings[i + 1], timings[0]);
      ratio.print();
      products[i][0] *= ratio.clock.median;
      products[i][1] *= ratio.processor.median;
    }
    std::printf("\n");
  }
  std::printf("| geometric mean | |");
  const double root = 1.0 / static_cast<double>(cases.size());
  for (const auto& [clock, processor] : products)
    std::printf(" %.2f | %.2f |", std::pow(clock, root), std::pow(processor, root));
  std::printf("\n");
}

void shuffles_against_tree() {
  constexpr int count = 1 << 20;
  const auto libcp = open_libcp(embedded::sums, count, {});
  const Case shuffles{"by shuffles", "by_shuffle", count, {count / 256, 1}, {256, 1}};
  const Case tree{"by a tree in shared memory", "by_tree", count, {count / 256, 1}, {256, 1}};
  const std::vector<Timings> timings = race({{*libcp, shuffles}, {*libcp, tree}}, count);
  heading("\nBlock sums of 2^20 numbers",
          {"sum", "ms", "times the tree's time (quartiles)", "by processor time"});
  start_row(shuffles, timings[0]);
  Ratio(timings[0], timings[1]).print();
  std::printf("\n");
  start_row(tree, timings[1]);
  std::printf(" | |\n");
}

void against_no_policy() {
  constexpr int count = 1 << 24;
  const Variants variants{{"inputs", {"saxpy:x=stream", "saxpy:y=stream"}},
                          {"output", {"saxpy:out=stream"}},
                          {"both", {"saxpy:x=stream", "saxpy:y=stream", "saxpy:out=stream"}}};
  const auto libcp = open_libcp(embedded::kernels, count, variants);
  std::vector<Contender> contenders;
  for (const std::string variant : {"", "inputs", "output", "both"})
    contenders.push_back({*libcp, {variant, "saxpy", count, {count / 256, 1}, {256, 1}, 0, variant}});
  const std::vector<Timings> timings = race(contenders, count);
  heading("\nsaxpy on arrays of 64 MiB",
          {"`stream` on", "ms", "times as fast as with no policy (quartiles)", "by processor time"});
  for (size_t i = 1; i < contenders.size(); ++i) {
    start_row(contenders[i].chosen, timings[i]);
    Ratio(timings[0], timings[i]).print();
    std::printf("\n");
  }
}

}  // namespace
}  // namespace cp::bench

int main(int count, char** arguments) {
  using namespace cp::bench;
  const std::string_view only = count == 2 ? arguments[1] : "";
  if (count > 1 && only != "opencl" && only != "sums" && only != "policies") {
    std::fprintf(stderr, "usage: cp-bench-host [opencl | sums | policies]\n");
    return 2;
  }
  try {
    if (only.empty() || only == "opencl") against_opencl();
    if (only.empty() || only == "sums") shuffles_against_tree();
    if (only.empty() || only == "policies") against_no_policy();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cp-bench-host: %s\n", error.what());
    return 1;
  }
}
