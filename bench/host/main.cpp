// Times the host adapter against PoCL, and streamed stores against plain ones: in one process, interleaved.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>

#include "../support/spread.hpp"
#include "embedded/kernels.hpp"
#include "runtime.hpp"
#include "support/error.hpp"

namespace cp::bench {
namespace {

constexpr int rounds = 21;
constexpr int launches = 4;  // In each timing.

// Milliseconds for one launch. The time of all threads on a processor suffers less from other programs.
struct Timing {
  double wall;
  double processor;
};

Timing measure(Runtime& runtime, const Case& chosen) {
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t used = std::clock();
  runtime.run(chosen, launches);
  return {
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / launches,
      1000.0 * static_cast<double>(std::clock() - used) / CLOCKS_PER_SEC / launches};
}

// Prints a row, and returns how many times as fast `ours` is. The baseline runs no variant.
double compare(Runtime& ours, Runtime& baseline, const Case& chosen, size_t count) {
  // Small integers make every sum exact, so the outputs must be equal.
  std::vector<float> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i * 7 % 11 + 1);
  Case plain = chosen;
  plain.variant.clear();
  const auto result = [&](Runtime& runtime, const Case& which) {
    runtime.reset(values);
    runtime.run(which, 1);
    return runtime.output();
  };
  const std::vector<float> expected = result(baseline, plain);
  if (result(ours, chosen) != expected || expected == std::vector<float>(count)) {
    fail(CP_RESULT_ERROR_INTERNAL, chosen.kernel, " gives different results, or none");
  }
  std::vector<double> own;
  std::vector<double> other;
  std::vector<double> ratios;
  std::vector<double> processor_ratios;
  for (int round = 0; round < rounds; ++round) {
    const Timing first = measure(ours, chosen);
    const Timing second = measure(baseline, plain);
    own.push_back(first.wall);
    other.push_back(second.wall);
    processor_ratios.push_back(second.processor / first.processor);
    ratios.push_back(other.back() / own.back());
  }
  const Spread ratio = spread(ratios);
  std::printf("%-14s %10.3f %12.3f %8.2fx   %5.2f to %5.2f %16.2fx\n",
              (chosen.variant.empty() ? chosen.kernel : chosen.variant).c_str(), spread(own).median,
              spread(other).median, ratio.median, ratio.low, ratio.high, spread(processor_ratios).median);
  return ratio.median;
}

void heading(const std::string& title) {
  std::printf("%s\n%-14s %10s %12s %9s        quartiles by processor time\n", title.c_str(), "kernel", "ms",
              "baseline ms", "speed");
}

void against_pocl() {
  constexpr int count = 1 << 20;
  const std::vector<Case> cases{{"saxpy", count, {count / 256, 1}, {256, 1}, true},
                                {"stencil", 1024, {32, 128}, {32, 8}, true},
                                {"matmul", 256, {16, 16}, {16, 16}, true},
                                {"reduction", count, {count / 256, 1}, {256, 1}, true},
                                {"grid_stride", count, {64, 1}, {256, 1}, false},
                                {"plain_matmul", 256, {16, 16}, {16, 16}, false}};
  const auto libcp = open_libcp(embedded::kernels, count, {});
  const auto pocl = open_pocl(embedded::kernels, count);
  heading(cat(libcp->name(), " against ", pocl->name()));
  double product = 1;
  for (const Case& chosen : cases) {
    const double ratio = compare(*libcp, *pocl, chosen, count);
    if (chosen.counted) product *= ratio;
  }
  const auto counted = static_cast<double>(std::ranges::count_if(cases, &Case::counted));
  std::printf("geometric mean of the first %.0f: %.2fx\n", counted, std::pow(product, 1 / counted));
}

void against_no_policy() {
  constexpr int count = 1 << 24;
  const Variants variants{{"inputs", {"saxpy:x=stream", "saxpy:y=stream"}},
                          {"output", {"saxpy:out=stream"}},
                          {"both", {"saxpy:x=stream", "saxpy:y=stream", "saxpy:out=stream"}}};
  const auto libcp = open_libcp(embedded::kernels, count, variants);
  heading("\nsaxpy on arrays of 64 MiB: streamed operands against no policy");
  for (const auto& variant : variants) {
    compare(*libcp, *libcp, {"saxpy", count, {count / 256, 1}, {256, 1}, false, variant.first}, count);
  }
}

}  // namespace
}  // namespace cp::bench

int main() {
  try {
    cp::bench::against_pocl();
    cp::bench::against_no_policy();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cp-bench-host: %s\n", error.what());
    return 1;
  }
}
