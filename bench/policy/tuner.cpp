// The tuner against an exhaustive search. Their picks are built anew and timed outside the tuner.
#include <algorithm>
#include <bit>
#include <iostream>
#include <random>

#include "embedded/spmv_source.hpp"
#include "problems.hpp"
#include "support/text.hpp"

namespace cp::bench {
namespace {

Json contest(const Harness& harness, const Case& work) {
  const Tuning tuned = harness.tune(work, 0);
  const Tuning all = harness.tune(work, CP_TUNE_EXHAUSTIVE | CP_TUNE_REPEATABLE);
  std::cout << '\n' << work.kernel << '\n' << tuned.info().table;
  const auto build = [&](const char* policies) {
    BuildOptions options;
    if (*policies) options.policies = {policies};
    return harness.build(work.image, options).kernel(work.kernel);
  };
  // The exhaustive search is credited with the best of its first three.
  std::vector<Kernel> kernels{build(""), build(tuned.info().policies)};
  for (size_t rank = 0; rank < 3; ++rank) kernels.push_back(build(all.info().candidates[rank].policies));
  const std::vector<double> us = harness.compare(work.launch, kernels, work.output);
  const auto best = std::min_element(us.begin() + 2, us.end());
  const auto one_line = [](const char* policies) { return join(split(trim(policies), '\n'), " "); };
  std::cout << "Exhaustive: " << one_line(all.info().candidates[best - us.begin() - 2].policies) << '\n';
  return {{"kernel", work.kernel},
          {"default_us", us[0]},
          {"tuned", us[0] / us[1]},
          {"exhaustive", us[0] / *best},
          {"tuner_s", tuned.info().seconds},
          {"exhaustive_s", all.info().seconds},
          {"tried", tuned.info().candidate_count},
          {"of", all.info().candidate_count},
          {"policies", one_line(tuned.info().policies)}};
}

// 4 Mi rows of 8 to 24 entries in random columns.
Json sparse_product(Harness& harness, const Image& image, uint64_t x_bytes) {
  constexpr uint32_t kRows = 4 * kMiB;
  std::vector<uint32_t> starts(kRows + 1);
  std::minstd_rand random;
  for (uint32_t row = 0; row < kRows; ++row) starts[row + 1] = starts[row] + 8 + random() % 17;
  const auto reals = [&](size_t count) {
    return harness.random(count, std::bit_cast<uint32_t>(1.0F), 1 << 23);
  };
  const Words row_starts(harness.context, starts.size());
  const Words x = reals(x_bytes / sizeof(float));
  const Words columns = harness.random(starts.back(), 0, x.size());
  const Words values = reals(starts.back());
  const Words y(harness.context, kRows);
  harness.queue.write(row_starts, starts);
  const Launch launch = [&](const Queue& queue, const Kernel& kernel) {
    queue.launch(kernel, {kRows * 8 / 256, 256}, row_starts, columns, values, x, y);
  };
  return contest(harness, {"spmv", image, launch, y});
}

}  // namespace

void tuner(Harness& harness) {
  const Image spmv = Image::from_code(embedded::spmv_source, "spmv.cu");
  harness.build(spmv, {.policies = {"spmv:1=stream", "spmv:2=stream", "spmv:3=keep"}});
  if (harness.offline()) return;

  const uint64_t hot_bytes = harness.cache_bytes() * 2 / 5 / kMiB * kMiB;
  Json rows;
  const Streams streams(harness);
  for (const char* name : Streams::kKernels)
    rows.push_back(
        contest(harness, {name, Streams::image(), streams.launch(name, hot_bytes), streams.output}));
  // Here streaming the input alone loses time.
  rows.push_back(
      contest(harness, {"gather", Streams::image(), streams.launch("gather", 4 * kMiB), streams.output}));
  rows.back()["kernel"] = "gather, 4 MiB";
  const GroupedMatmul matmul(harness);
  rows.push_back(contest(harness, {"gmm", GroupedMatmul::image(), matmul.launch(), matmul.output}));
  rows.push_back(sparse_product(harness, spmv, hot_bytes));
  harness.table("tuner", rows);
}

}  // namespace cp::bench
