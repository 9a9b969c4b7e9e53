// A matrix that is larger than L2 and is read in every iteration: what the tuner's policy gains on a plain
// gemv, beside hand-written hints with the best of all shares.
#include <algorithm>
#include <iostream>
#include <map>

#include "embedded/gemv_source.hpp"
#include "harness.hpp"
#include "support/text.hpp"

namespace cp::bench {
namespace {

using Graph = detail::Counted<cp_graph_handle_t, cpGraphRetain, cpGraphRelease>;

constexpr std::array<uint32_t, 3> kMatrixMiB{64, 128, 48};
constexpr uint32_t kRowFloats = 4096;
constexpr int kIterations = 20;
constexpr int kShares = 15;  // The hardware keeps a number of sixteenths.
constexpr uint32_t kOne = 0x3f800000;

// The same runs as one graph for each kernel, so that gaps between launches do not dilute the gain.
Launch as_graph(const Launch& launch) {
  return [launch, graphs = std::map<cp_kernel_handle_t, Graph>()](const Queue& queue,
                                                                  const Kernel& kernel) mutable {
    Graph& graph = graphs[kernel.get()];
    if (!graph) {
      check(cpQueueBeginRecording(queue.get()));
      launch(queue, kernel);
      graph = Graph(detail::fetch<cp_graph_handle_t>(cpQueueEndRecording, queue.get()));
    }
    check(cpEnqueueGraph(queue.get(), graph.get()));
  };
}

Json contest(Harness& harness, const Image& image, const std::vector<Kernel>& by_hand, uint32_t mib) {
  const uint32_t rows = mib * kMiB / sizeof(float) / kRowFloats;
  const Words matrix = harness.random(size_t{rows} * kRowFloats, kOne, 1 << 23);
  const Words x = harness.random(kRowFloats, kOne, 1 << 23);
  const Words sums(harness.context, rows * 8);
  const Launch launch = [&](const Queue& queue, const Kernel& kernel) {
    for (int i = 0; i < kIterations; ++i) queue.launch(kernel, {rows, 256}, matrix, x, sums);
  };
  const Tuning tuned =
      harness.tune({"gemv", image, launch, sums}, CP_TUNE_REPEATABLE | CP_TUNE_AMONG_NEIGHBOURS);
  const auto with = [&](const std::string& policies) {
    return harness.build(image, {.policies = {policies}}).kernel("gemv");
  };
  std::vector<Kernel> kernels{with(""), with("gemv:matrix=keep"), with(tuned.info().policies)};
  kernels.insert(kernels.end(), by_hand.begin(), by_hand.end());
  const std::vector<double> us = harness.compare(as_graph(launch), kernels, sums);
  const auto best = std::min_element(us.end() - kShares, us.end());
  return {{"matrix_mib", mib},
          {"plain_us", us[0] / kIterations},
          {"keep", us[0] / us[1]},
          {"tuned", us[0] / us[2]},
          {"by_hand", us[0] / *best},
          {"by_hand_share", cat(best - (us.end() - kShares) + 1, "/16")},
          {"tuner_s", tuned.info().seconds},
          {"policies", join(split(trim(tuned.info().policies), '\n'), " ")}};
}

}  // namespace

void share(Harness& harness) {
  const Image image = Image::from_code(embedded::gemv_source, "gemv.cu");
  harness.build(image, {.policies = {"gemv:matrix=keep(40%)"}});
  std::vector<Kernel> by_hand;
  for (int share = 1; share <= kShares; ++share)
    by_hand.push_back(harness.build(image, {.options = {cat("-DSHARE=", share, "/16.0")}}).kernel("gemv"));
  if (harness.offline()) return;
  Json rows;
  for (const uint32_t mib : kMatrixMiB) {
    rows.push_back(contest(harness, image, by_hand, mib));
    std::cout << rows.back().dump() << '\n' << std::flush;
  }
  harness.table("share", rows);
}

}  // namespace cp::bench
