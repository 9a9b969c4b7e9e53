#include "tune/search.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <utility>

#include "support/error.hpp"
#include "tune/statistics.hpp"

namespace cp::tune {
namespace {

constexpr size_t kBatchSize = 32;  // Candidates built at once; the clock is read between batches.
constexpr double kLeastBatch = 4;
constexpr size_t kHurriedFinalists = 2;
constexpr size_t kMostExhaustive = 16384;
constexpr size_t kMostPairMoves = 96;
constexpr size_t kBeamWidth = 2;
constexpr size_t kContenderCount = 5;
constexpr size_t kSimpleContenderCount = 3;
constexpr size_t kScreeningRounds = 3;
constexpr size_t kContenderRounds = 6;
constexpr size_t kLeastFinalRounds = 3;
constexpr size_t kFinalRounds = 5;
constexpr double kNearTieRatio = 1.01;  // Speeds this close may prove equal in more rounds.
constexpr int kShareSteps[] = {-8, 8, -4, 4, -2, 2};

size_t policy_count(const Candidate& candidate) {
  return candidate.size() - std::ranges::count(candidate, 0);
}

Candidate with(Candidate candidate, size_t operand, uint32_t choice) {
  candidate[operand] = choice;
  return candidate;
}

class Search {
 public:
  Search(Choices choices, Trials& trials, double tie)
      : choices_(std::move(choices)), trials_(trials), default_(size()), tie_ratio_(1 + tie) {
    for (std::vector<uint32_t>& own : choices_) own.insert(own.begin(), 0);
    trials_.admit({default_});
    records_[default_].speedups = {1};
  }

  // Shares are too many to combine with everything, so they are searched for as usual.
  void try_all() {
    std::vector<Candidate> all{default_};
    for (size_t operand = 0; operand < size(); ++operand) {
      std::vector<uint32_t> own = choices_[operand];
      std::erase_if(own, is_share);
      if (all.size() * own.size() > kMostExhaustive) {
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "an exhaustive search of ", size(), " operands has more than ",
             kMostExhaustive, " candidates; give fewer choices, or tune fewer kernels at once");
      }
      for (const Candidate& candidate : std::exchange(all, {}))
        for (const uint32_t choice : own) all.push_back(with(candidate, operand, choice));
    }
    std::ranges::stable_sort(all, {}, policy_count);
    screen("screening", all);
    explore();
  }

  // Policies interact: streaming an input may only pay once the output is streamed too. So the search starts
  // from every operand having one policy as well as from none, and changes two at once before it gives up.
  void explore() {
    screen("screening", seeds());
    std::set<Candidate> expanded;
    while (!cut_short_ && any_matters()) {
      adjust_shares();
      const std::vector<Candidate> before = leaders(kBeamWidth);
      const double best = speedup(before.front());
      std::vector<Candidate> moves;
      for (const Candidate& leader : before)
        if (expanded.insert(leader).second) add_neighbours(leader, moves);
      screen("refining", moves);
      if (speedup(leaders(1).front()) > best * tie_ratio_) continue;
      screen("trying pairs", pair_moves(leaders(1).front()));
      if (speedup(leaders(1).front()) <= best * tie_ratio_) break;
    }
    simplify();
  }

  // The fastest of many noisy scores flatters its owner, and so may the copy that happened to be loaded. So
  // the finalists start again, with fresh copies in every round.
  Proposal conclude() {
    Proposal proposal{.best = default_, .cut_short = cut_short_};
    if (default_seconds_.empty()) default_seconds_ = trials_.time({default_});
    std::vector<Candidate> field = finalists();
    const std::vector<Estimate> estimates = compare_afresh(field);
    std::vector<Candidate> gainers;
    for (size_t index = 0; index < estimates.size(); ++index) {
      records_[field[index]].speedups = {estimates[index].ratio().value};
      if (estimates[index].suggests(tie_ratio_ - 1)) gainers.push_back(field[index]);
    }
    if (!gainers.empty()) proposal.best = simplest(gainers, tie_ratio_).front();
    proposal.speedup = speedup(proposal.best);
    const double seconds = median(default_seconds_);
    for (const Candidate& candidate : leaders(records_.size())) {
      proposal.ranking.push_back(
          {candidate, CP_CANDIDATE_STATE_TIMED, seconds / speedup(candidate), speedup(candidate)});
    }
    for (const auto& [candidate, record] : records_)
      if (record.state != CP_CANDIDATE_STATE_TIMED) proposal.ranking.push_back({candidate, record.state});
    return proposal;
  }

 private:
  struct Record {
    cp_candidate_state_t state = CP_CANDIDATE_STATE_TIMED;
    std::vector<double> speedups;  // Each against the default in the same round, which cancels drift.
  };

  size_t size() const { return choices_.size(); }
  double speedup(const Candidate& candidate) const { return median(records_.at(candidate).speedups); }

  // If no policy even harms a kernel, the caches do not decide its speed.
  bool any_matters() const {
    const std::vector<Candidate> all = leaders(records_.size());
    return speedup(all.front()) > tie_ratio_ || speedup(all.back()) < 1 / tie_ratio_;
  }

  std::vector<Candidate> leaders(size_t count) const {
    std::vector<std::pair<double, const Candidate*>> timed;
    for (const auto& [candidate, record] : records_)
      if (!record.speedups.empty()) timed.emplace_back(median(record.speedups), &candidate);
    std::ranges::stable_sort(timed, std::greater(), [](const auto& entry) { return entry.first; });
    std::vector<Candidate> result;
    for (size_t rank = 0; rank < std::min(count, timed.size()); ++rank) result.push_back(*timed[rank].second);
    return result;
  }

  // Those of `candidates` that are within `margin` of their best, the one with the fewest policies first.
  std::vector<Candidate> simplest(std::vector<Candidate> candidates, double margin) const {
    const auto speed = [&](const Candidate& candidate) { return speedup(candidate); };
    std::ranges::stable_sort(candidates, std::greater(), speed);
    const double top = speed(candidates.front());
    std::erase_if(candidates, [&](const Candidate& candidate) { return speed(candidate) * margin < top; });
    std::ranges::stable_sort(candidates, {}, policy_count);
    return candidates;
  }

  // The fastest few, and the simplest of those that are nearly as fast. The default may have been a lucky
  // copy, so a finalist need not have beaten it.
  std::vector<Candidate> finalists() const {
    std::vector<Candidate> all = leaders(records_.size());
    std::erase(all, default_);
    if (all.empty()) return all;
    std::vector<Candidate> simple = simplest(all, kNearTieRatio);
    const bool hurried = trials_.out_of_time();
    simple.resize(std::min(simple.size(), hurried ? 1 : kSimpleContenderCount));
    all.resize(std::min(all.size(), hurried ? kHurriedFinalists : kContenderCount));
    for (const Candidate& candidate : simple)
      if (!std::ranges::count(all, candidate)) all.push_back(candidate);
    return all;
  }

  // Each one's speed over the default's. None if one of them has become unfit to run.
  std::vector<Estimate> compare_afresh(std::vector<Candidate> field) {
    std::vector<Estimate> estimates(field.size());
    field.push_back(default_);
    bool done = estimates.empty();
    for (size_t round = 1; !done; ++round) {
      const auto seconds = trials_.time_afresh(field);
      if (!seconds) return {};
      for (size_t index = 0; index < estimates.size(); ++index)
        estimates[index].add(seconds->back() / (*seconds)[index]);
      const auto gains = [&](const Estimate& one) { return one.ratio().value > tie_ratio_; };
      const auto is_exact = [&](const Estimate& one) { return one.margin() < tie_ratio_ - 1; };
      done =
          round == kFinalRounds || (round > 1 && std::ranges::none_of(estimates, gains)) ||
          (round >= kLeastFinalRounds && (trials_.out_of_time() || std::ranges::all_of(estimates, is_exact)));
      show("comparing the best", round, done ? round : kFinalRounds);
    }
    return estimates;
  }

  // The fastest candidate that keeps a share of some operand, if it gains at all.
  std::optional<Candidate> best_sharer() const {
    for (const Candidate& candidate : leaders(records_.size())) {
      if (speedup(candidate) <= tie_ratio_) break;
      if (std::ranges::any_of(candidate, is_share)) return candidate;
    }
    return std::nullopt;
  }

  // The gain rises with the share until that no longer fits in the cache, so this climbs by the best of
  // several steps. It moves each share alone, and all of them together.
  void adjust_shares() {
    while (const std::optional<Candidate> centre = best_sharer()) {
      std::vector<Candidate> moves;
      for (const int change : kShareSteps) {
        Candidate all = *centre;
        for (size_t operand = 0; operand < size(); ++operand) {
          if (!is_share(all[operand])) continue;
          all[operand] = kShare + std::clamp(int(all[operand] - kShare) + change, 1, 99);
          moves.push_back(with(*centre, operand, all[operand]));
        }
        moves.push_back(all);
      }
      screen("adjusting shares", moves);
      const std::optional<Candidate> after = best_sharer();
      if (cut_short_ || !after || speedup(*after) <= speedup(*centre) * tie_ratio_) break;
    }
  }

  // Takes away the policies that only ride along with those that gain.
  void simplify() {
    while (!cut_short_) {
      const Candidate current = simplest(leaders(records_.size()), tie_ratio_).front();
      std::vector<Candidate> moves(size(), current);
      for (size_t operand = 0; operand < size(); ++operand) moves[operand][operand] = 0;
      if (!screen("simplifying", moves)) return;
    }
  }

  void add_neighbours(const Candidate& centre, std::vector<Candidate>& moves) const {
    for (size_t operand = 0; operand < size(); ++operand)
      for (const uint32_t choice : choices_[operand]) moves.push_back(with(centre, operand, choice));
  }

  std::vector<Candidate> seeds() const {
    std::map<uint32_t, Candidate> uniform;
    for (size_t operand = 0; operand < size(); ++operand)
      for (const uint32_t choice : choices_[operand])
        uniform.try_emplace(choice, default_).first->second[operand] = choice;
    // One policy after another, so that a search that is cut short has tried the first on every operand.
    std::vector<Candidate> seeds;
    uniform.erase(0);
    for (const auto& [choice, candidate] : uniform) {
      for (size_t operand = 0; operand < size(); ++operand)
        seeds.push_back(with(default_, operand, candidate[operand]));
      seeds.push_back(candidate);
    }
    for (const auto& [choice, candidate] : uniform) {
      for (size_t operand = 0; operand < size() && !is_share(choice); ++operand)
        seeds.push_back(with(candidate, operand, 0));
    }
    return seeds;
  }

  // Those that give both operands one policy come first, and are all that a large kernel gets.
  std::vector<Candidate> pair_moves(const Candidate& centre) const {
    std::vector<Candidate> moves;
    for (const bool alike : {true, false}) {
      for (size_t second = 1; second < size(); ++second) {
        for (size_t first = 0; first < second; ++first) {
          for (const uint32_t a : choices_[first]) {
            for (const uint32_t b : choices_[second]) {
              if (moves.size() == kMostPairMoves) return moves;
              if ((a == b) != alike || (!alike && (is_share(a) || is_share(b)))) continue;
              Candidate move = with(with(centre, first, a), second, b);
              if (!records_.contains(move)) moves.push_back(std::move(move));
            }
          }
        }
      }
    }
    return moves;
  }

  // Admits and times those that are new, and then times the leaders further. False if none was new.
  bool screen(const char* stage, const std::vector<Candidate>& wanted) {
    std::vector<Candidate> fresh;
    std::set<Candidate> seen;
    for (const Candidate& candidate : wanted)
      if (!records_.contains(candidate) && seen.insert(candidate).second) fresh.push_back(candidate);
    for (size_t first = 0, count = 0; first < fresh.size(); first += count) {
      cut_short_ = records_.size() > 1 && trials_.out_of_time();
      if (cut_short_) break;
      count = size_t(std::clamp(trials_.affordable(), kLeastBatch, double(kBatchSize)));
      show(stage, first, fresh.size());
      const std::vector<Candidate> batch(&fresh[first], fresh.data() + std::min(first + count, fresh.size()));
      const std::vector<cp_candidate_state_t> states = trials_.admit(batch);
      std::vector<Candidate> timed;
      for (size_t index = 0; index < batch.size(); ++index) {
        records_[batch[index]].state = states[index];
        if (states[index] == CP_CANDIDATE_STATE_TIMED) timed.push_back(batch[index]);
      }
      for (size_t round = 0; round < kScreeningRounds && (round == 0 || !trials_.out_of_time()); ++round)
        measure_round(timed);
      show(stage, first + batch.size(), fresh.size());
    }
    settle_leaders();
    return !fresh.empty();
  }

  // A leader may owe its place to luck in few rounds; when it falls, the one that takes its place may too.
  void settle_leaders() {
    for (size_t pass = 0; pass < kContenderCount; ++pass) {
      std::vector<Candidate> unproven = leaders(kContenderCount);
      std::erase_if(unproven, [&](const Candidate& candidate) {
        return candidate == default_ || records_[candidate].speedups.size() > kScreeningRounds;
      });
      for (size_t round = 0; round < kContenderRounds && !trials_.out_of_time(); ++round)
        measure_round(unproven);
    }
  }

  // One sample each, in a new order every time, so that none always follows the same other. The default runs
  // in every group of a few.
  void measure_round(std::vector<Candidate> candidates) {
    constexpr size_t kGroupSize = 8;
    std::ranges::shuffle(candidates, random_);
    std::vector<Candidate> turns;
    std::vector<size_t> default_turns;  // For each turn, that of its group's default.
    for (size_t first = 0; first < candidates.size(); first += kGroupSize) {
      const size_t count = std::min(kGroupSize, candidates.size() - first);
      const size_t default_turn = turns.size() + random_() % (count + 1);
      turns.insert(turns.end(), &candidates[first], &candidates[first] + count);
      turns.insert(turns.begin() + std::ptrdiff_t(default_turn), default_);
      default_turns.resize(turns.size(), default_turn);
    }
    const std::vector<double> seconds = trials_.time(turns);
    for (size_t turn = 0; turn < turns.size(); ++turn) {
      if (turn == default_turns[turn]) {
        default_seconds_.push_back(seconds[turn]);
      } else {
        records_[turns[turn]].speedups.push_back(seconds[default_turns[turn]] / seconds[turn]);
      }
    }
  }

  void show(const char* stage, size_t done, size_t total) {
    trials_.show({stage, uint32_t(done), uint32_t(total), speedup(leaders(1).front())});
  }

  Choices choices_;
  Trials& trials_;
  Candidate default_;
  double tie_ratio_;  // Speeds closer than this count as equal.
  std::map<Candidate, Record> records_;
  std::vector<double> default_seconds_;
  std::mt19937 random_;
  bool cut_short_ = false;
};

}  // namespace

Proposal search(const Choices& choices, Trials& trials, double tie, bool exhaustive) {
  Search search(choices, trials, tie);
  if (exhaustive) {
    search.try_all();
  } else {
    search.explore();
  }
  return search.conclude();
}

}  // namespace cp::tune
