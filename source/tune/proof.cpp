#include "tune/proof.hpp"

#include <algorithm>
#include <numeric>

#include "tune/statistics.hpp"

namespace cp::tune {
namespace {

constexpr size_t kLeastPruningRounds = 3;
constexpr size_t kMostPruningRounds = 12;
constexpr size_t kLeastRounds = 6;
constexpr size_t kUnhurriedRounds = 8;
constexpr size_t kMostRounds = 24;
constexpr double kWantedMargin = 0.005;

struct Unfit {};

Lines without(Lines lines, const Lines& unwanted) {
  std::erase_if(lines, [&](const Line& line) { return std::ranges::count(unwanted, line) > 0; });
  return lines;
}

class Prover {
 public:
  Prover(const Plan& plan, Bench& bench, double expected, double deadline)
      : plan_(plan),
        bench_(bench),
        expected_(expected),
        halfway_((bench.now() + deadline) / 2),
        deadline_(deadline) {}

  // Two lines may each look idle because either does the job of both. So idle lines go only as far as the
  // rest are seen to do as well without them.
  Lines pruned(Lines lines) {
    while (lines.size() > 1) {
      const double start = bench_.now();
      const Lines idle = idle_lines(lines);
      if (idle.empty()) break;
      std::vector<Lines> groups;
      for (size_t count = 2; count <= std::min(idle.size(), lines.size() - 1); ++count)
        groups.emplace_back(idle.data(), idle.data() + count);
      const std::vector<Estimate> worth = worth_of(lines, groups);
      Lines gone{idle.front()};
      for (size_t index = 0; index < groups.size(); ++index)
        if (!worth[index].suggests(plan_.tie())) gone = groups[index];
      lines = without(lines, gone);
      const double end_of_next_pass = bench_.now() + (bench_.now() - start);
      if (gone.size() == idle.size() || end_of_next_pass > halfway_) break;
    }
    return lines;
  }

  struct Comparison {
    Estimate gain;
    Estimate control;
  };

  // It never stops because a gain looks proved: that would prove lucky streaks.
  Comparison against_plain(const Lines& lines, bool cold) {
    const char* stage = cold ? "proving from a cold cache" : "proving";
    Comparison found;
    for (size_t round = 1;; ++round) {
      const std::vector<double> seconds = time({{}, {}, lines}, cold);
      // One copy against one: the mean of both plain copies would be slow by chance more often than the tuned
      // one.
      found.gain.add(seconds[0] / seconds[2]);
      found.control.add(seconds[0] / seconds[1]);
      const bool done = round == kMostRounds || (round >= kLeastRounds && bench_.now() > deadline_) ||
                        (round >= kUnhurriedRounds && is_settled(found.gain));
      bench_.show(stage, round, done ? round : kMostRounds, round > 1 ? found.gain.ratio().value : expected_);
      if (done) return found;
    }
  }

  // The whole interval must lie above what one copy of plain code seemed to gain over another.
  bool holds(const Comparison& found) const {
    const cp_tune_ratio_t gain = found.gain.ratio();
    const double control = found.control.ratio().value;
    return gain.value >= 1 + plan_.min_gain && gain.low > std::max(control, 1 / control);
  }

 private:
  bool is_settled(const Estimate& gain) const {
    return gain.margin() <= std::min(kWantedMargin, plan_.min_gain / 2) ||
           gain.ratio().high < 1 + plan_.min_gain;
  }

  std::vector<double> time(const std::vector<Lines>& codes, bool cold = false) {
    const auto seconds = bench_.time_afresh(codes, cold);
    if (!seconds) throw Unfit{};
    return *seconds;
  }

  // For each group, how much faster `lines` are with it than without it.
  std::vector<Estimate> worth_of(const Lines& lines, const std::vector<Lines>& groups) {
    std::vector<Lines> codes{lines};
    for (const Lines& group : groups) codes.push_back(without(lines, group));
    std::vector<Estimate> worth(groups.size());
    const auto decided = [&](const Estimate& one) {
      // A line that is worth about a tie may go or stay, however long it is timed.
      return one.ratio().low > 1 + plan_.tie() || one.ratio().high < 1 + plan_.tie() ||
             one.margin() < plan_.tie();
    };
    bool done = groups.empty();
    for (size_t round = 1; !done; ++round) {
      const std::vector<double> seconds = time(codes);
      for (size_t index = 0; index < groups.size(); ++index)
        worth[index].add(seconds[index + 1] / seconds[0]);
      done =
          round == kMostPruningRounds ||
          (round >= kLeastPruningRounds && (bench_.now() > halfway_ || std::ranges::all_of(worth, decided)));
      bench_.show("dropping idle lines", round, done ? round : kMostPruningRounds, expected_);
    }
    return worth;
  }

  // Those that the others seem not to need, the least useful first.
  Lines idle_lines(const Lines& lines) {
    std::vector<Lines> singles(lines.size());
    std::ranges::transform(lines, singles.begin(), [](const Line& line) { return Lines{line}; });
    const std::vector<Estimate> worth = worth_of(lines, singles);
    std::vector<size_t> order(lines.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t index) { return worth[index].ratio().value; });
    Lines idle;
    for (const size_t index : order)
      if (!worth[index].suggests(plan_.tie())) idle.push_back(lines[index]);
    return idle;
  }

  const Plan& plan_;
  Bench& bench_;
  double expected_;
  double halfway_;  // Pruning leaves the other half of the time to the figure.
  double deadline_;
};

}  // namespace

Proof prove(const Plan& plan, Bench& bench, const Lines& lines, double expected, double deadline) {
  Proof proof{.lines = lines};
  if (lines.empty()) return proof;
  Prover prover(plan, bench, expected, deadline);
  try {
    proof.lines = prover.pruned(lines);
    proof.dropped = without(lines, proof.lines);
    const Prover::Comparison warm = prover.against_plain(proof.lines, false);
    proof.gain = warm.gain.ratio();
    proof.control = warm.control.ratio();
    proof.loads = warm.gain.count();
    proof.result = prover.holds(warm) ? Proof::Result::proved : Proof::Result::no_gain;
    const bool cold_counts = plan.flags & CP_TUNE_COLD;
    const bool cache_is_known = plan.flags & (CP_TUNE_AMONG_NEIGHBOURS | CP_TUNE_REPEATABLE);
    if (proof.result == Proof::Result::proved && (cold_counts || !cache_is_known)) {
      const Prover::Comparison cold = prover.against_plain(proof.lines, true);
      proof.cold = cold.gain.ratio();
      if (cold_counts && proof.cold.value < proof.gain.value) {  // These go with the figure that is reported.
        proof.control = cold.control.ratio();
        proof.loads = cold.gain.count();
      }
      if (cold_counts && !prover.holds(cold)) proof.result = Proof::Result::only_warm;
    }
    if (proof.result == Proof::Result::proved)
      proof.speedup = cold_counts ? std::min(proof.gain.value, proof.cold.value) : proof.gain.value;
  } catch (const Unfit&) {
    proof.result = Proof::Result::unfit;
  }
  return proof;
}

}  // namespace cp::tune
