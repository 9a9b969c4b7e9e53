#include "tune/search.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <span>
#include <utility>

#include "support/error.hpp"

namespace cp::tune {
namespace {

constexpr size_t batch_size = 64;  // Candidates built at once; the clock is read between batches.
constexpr size_t most_exhaustive = 16384;
constexpr size_t most_pair_moves = 96;
constexpr size_t beam_width = 2;
constexpr size_t contender_count = 5;
constexpr size_t simple_contender_count = 3;
constexpr size_t screening_rounds = 3;
constexpr size_t contender_rounds = 6;
constexpr size_t final_rounds = 11;
// If it is no faster, a candidate wins 18 of 21 rounds less than once in a thousand searches.
constexpr size_t confirming_rounds = 21;
constexpr size_t wins_needed = 18;
constexpr double tie_ratio = 1.003;      // Speeds closer than this count as equal.
constexpr double near_tie_ratio = 1.01;  // These may prove equal in more rounds.

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
}

size_t policy_count(const Candidate& candidate) {
  return candidate.size() - std::ranges::count(candidate, 0);
}

Candidate with(Candidate candidate, size_t operand, uint32_t choice) {
  candidate[operand] = choice;
  return candidate;
}

class Search {
 public:
  Search(Choices choices, Trials& trials) : choices_(std::move(choices)), trials_(trials), default_(size()) {
    for (std::vector<uint32_t>& own : choices_) own.insert(own.begin(), 0);
    trials_.admit({default_});
    records_[default_].speedups = {1};
  }

  void try_all() {
    std::vector<Candidate> all{default_};
    for (size_t operand = 0; operand < size(); ++operand) {
      if (all.size() * choices_[operand].size() > most_exhaustive) {
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "an exhaustive search of ", size(), " operands has more than ",
             most_exhaustive, " candidates; give fewer choices, or tune fewer kernels at once");
      }
      for (const Candidate& candidate : std::exchange(all, {}))
        for (const uint32_t choice : choices_[operand]) all.push_back(with(candidate, operand, choice));
    }
    std::ranges::stable_sort(all, {}, policy_count);
    screen("screening", all, false);
  }

  // Policies interact: streaming an input may only pay once the output is streamed too. So the search starts
  // from every operand having one policy as well as from none, and changes two at once before it gives up.
  void explore() {
    screen("screening", seeds(), true);
    std::set<Candidate> expanded;
    while (!cut_short_) {
      const std::vector<Candidate> before = leaders(beam_width);
      const double best = speedup(before.front());
      std::vector<Candidate> moves;
      for (const Candidate& leader : before)
        if (expanded.insert(leader).second) add_neighbours(leader, moves);
      screen("refining", moves, true);
      if (speedup(leaders(1).front()) > best * tie_ratio) continue;
      screen("trying pairs", pair_moves(leaders(1).front()), true);
      if (speedup(leaders(1).front()) <= best * tie_ratio) break;
    }
    simplify();
  }

  Verdict conclude(double min_gain) {
    Verdict verdict{.winner = default_, .cut_short = cut_short_};
    std::vector<Candidate> finalists = leaders(contender_count);
    std::vector<Candidate> simple = simplest(leaders(records_.size()), near_tie_ratio);
    simple.resize(std::min(simple.size(), simple_contender_count));
    for (const Candidate& candidate : simple)
      if (!std::ranges::count(finalists, candidate)) finalists.push_back(candidate);
    std::erase(finalists, default_);
    measure("comparing the best", finalists, final_rounds);
    finalists.push_back(default_);
    const Candidate challenger = simplest(finalists, tie_ratio).front();
    if (challenger != default_) {
      // The fastest of many noisy scores flatters its owner, so only a fresh round decides.
      const std::vector<double>& speedups = records_[challenger].speedups;
      measure("confirming", {challenger}, confirming_rounds);
      const std::vector<double> fresh(speedups.end() - confirming_rounds, speedups.end());
      const size_t wins = std::ranges::count_if(fresh, [](double ratio) { return ratio > 1; });
      if (wins >= wins_needed && median(fresh) >= 1 + min_gain) {
        verdict.winner = challenger;
        verdict.speedup = median(fresh);
      }
    }
    if (default_seconds_.empty()) default_seconds_.push_back(trials_.time(default_));
    const double seconds = median(default_seconds_);
    for (const Candidate& candidate : leaders(records_.size())) {
      verdict.ranking.push_back(
          {candidate, CP_CANDIDATE_STATE_TIMED, seconds / speedup(candidate), speedup(candidate)});
    }
    for (const auto& [candidate, record] : records_)
      if (record.state != CP_CANDIDATE_STATE_TIMED) verdict.ranking.push_back({candidate, record.state});
    return verdict;
  }

 private:
  struct Record {
    cp_candidate_state_t state = CP_CANDIDATE_STATE_TIMED;
    std::vector<double> speedups;  // Each against the default in the same round, which cancels drift.
  };

  size_t size() const { return choices_.size(); }
  double speedup(const Candidate& candidate) const { return median(records_.at(candidate).speedups); }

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

  // Takes away the policies that only ride along with those that gain.
  void simplify() {
    while (!cut_short_) {
      const Candidate current = simplest(leaders(records_.size()), tie_ratio).front();
      std::vector<Candidate> moves(size(), current);
      for (size_t operand = 0; operand < size(); ++operand) moves[operand][operand] = 0;
      if (!screen("simplifying", moves, true)) return;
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
    std::vector<Candidate> seeds;
    add_neighbours(default_, seeds);
    for (const auto& [choice, candidate] : uniform) {
      seeds.push_back(candidate);
      for (size_t operand = 0; operand < size(); ++operand) seeds.push_back(with(candidate, operand, 0));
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
              if (moves.size() == most_pair_moves) return moves;
              if ((a == b) != alike) continue;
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
  bool screen(const char* stage, const std::vector<Candidate>& wanted, bool by_the_clock) {
    std::vector<Candidate> fresh;
    std::set<Candidate> seen;
    for (const Candidate& candidate : wanted)
      if (!records_.contains(candidate) && seen.insert(candidate).second) fresh.push_back(candidate);
    for (size_t first = 0; first < fresh.size(); first += batch_size) {
      cut_short_ = by_the_clock && records_.size() > 1 && trials_.out_of_time();
      if (cut_short_) break;
      show(stage, first, fresh.size());
      const std::vector<Candidate> batch(&fresh[first],
                                         fresh.data() + std::min(first + batch_size, fresh.size()));
      const std::vector<cp_candidate_state_t> states = trials_.admit(batch);
      std::vector<Candidate> timed;
      for (size_t index = 0; index < batch.size(); ++index) {
        records_[batch[index]].state = states[index];
        if (states[index] == CP_CANDIDATE_STATE_TIMED) timed.push_back(batch[index]);
      }
      for (size_t round = 0; round < screening_rounds; ++round) measure_round(timed);
      show(stage, first + batch.size(), fresh.size());
    }
    settle_leaders();
    return !fresh.empty();
  }

  // A leader may owe its place to luck in few rounds; when it falls, the one that takes its place may too.
  void settle_leaders() {
    for (size_t pass = 0; pass < contender_count; ++pass) {
      std::vector<Candidate> unproven = leaders(contender_count);
      std::erase_if(unproven, [&](const Candidate& candidate) {
        return candidate == default_ || records_[candidate].speedups.size() > screening_rounds;
      });
      for (size_t round = 0; round < contender_rounds; ++round) measure_round(unproven);
    }
  }

  void measure(const char* stage, const std::vector<Candidate>& candidates, size_t rounds) {
    for (size_t round = 0; round < rounds && !candidates.empty(); ++round) {
      measure_round(candidates);
      show(stage, round + 1, rounds);
    }
  }

  // One sample each, in a new order every time, so that none always follows the same other. The default runs
  // in every group of a few.
  void measure_round(std::vector<Candidate> candidates) {
    constexpr size_t group_size = 8;
    std::ranges::shuffle(candidates, random_);
    for (size_t first = 0; first < candidates.size(); first += group_size) {
      const auto group =
          std::span(candidates).subspan(first, std::min(group_size, candidates.size() - first));
      const size_t default_turn = random_() % (group.size() + 1);
      std::vector<double> seconds;
      for (size_t turn = 0; turn <= group.size(); ++turn) {
        if (turn == default_turn) default_seconds_.push_back(trials_.time(default_));
        if (turn < group.size()) seconds.push_back(trials_.time(group[turn]));
      }
      for (size_t turn = 0; turn < group.size(); ++turn)
        records_[group[turn]].speedups.push_back(default_seconds_.back() / seconds[turn]);
    }
  }

  void show(const char* stage, size_t done, size_t total) {
    trials_.show({stage, uint32_t(done), uint32_t(total), speedup(leaders(1).front())});
  }

  Choices choices_;
  Trials& trials_;
  Candidate default_;
  std::map<Candidate, Record> records_;
  std::vector<double> default_seconds_;
  std::mt19937 random_;
  bool cut_short_ = false;
};

}  // namespace

Verdict search(const Choices& choices, Trials& trials, double min_gain, bool exhaustive) {
  Search search(choices, trials);
  if (exhaustive) {
    search.try_all();
  } else {
    search.explore();
  }
  return search.conclude(min_gain);
}

}  // namespace cp::tune
