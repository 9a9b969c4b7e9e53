#include "tools/program/samples.hpp"

#include <algorithm>

namespace cp::tools {
namespace {

// The fastest and the slowest turns are left out, as far as each end has at most this share of the usual
// time.
constexpr double outlying_share = 0.1;
// What a candidate counts as if the driver would not launch it, or it had no turn.
constexpr double slowdown_of_failure = 10;

}  // namespace

Samples::Samples(const Profile& profile, size_t candidates, std::set<uint32_t> needed)
    : profile_(profile), needed_(std::move(needed)), failed_(candidates) {
  for (const uint32_t unit : needed_) turns_[unit].resize(candidates);
}

void Samples::add(std::span<const preload::Timing> timings, std::span<const uint32_t> turns) {
  using Key = std::pair<uint32_t, uint32_t>;  // A unit and a turn.
  std::map<Key, std::map<uint32_t, std::vector<preload::Timing>>> by_process;
  for (const preload::Timing& timing : timings) {
    if (timing.turn >= turns.size()) continue;
    if (timing.seconds < 0) {
      failed_[turns[timing.turn]] = true;
    } else if (!profile_[timing.unit].usual.empty()) {
      by_process[{timing.unit, timing.turn}][timing.process].push_back(timing);
    }
  }
  for (auto& [key, processes] : by_process) {
    const UsualTimes& usual = profile_[key.first].usual;
    Turn sum;
    for (auto& [process, launches] : processes) {
      usual.drop_held_up(launches);
      for (const preload::Timing& launch : launches) sum += {launch.seconds, usual.of(launch)};
    }
    turns_[key.first].resize(failed_.size());
    turns_[key.first][turns[key.second]].push_back(sum);
  }
}

std::vector<uint32_t> Samples::waiting() const {
  std::vector<uint32_t> candidates;
  for (uint32_t candidate = 0; candidate < failed_.size(); ++candidate)
    if (!failed_[candidate] && !has(candidate)) candidates.push_back(candidate);
  return candidates;
}

void Samples::give_up_missing() {
  for (const uint32_t candidate : waiting()) failed_[candidate] = true;
}

bool Samples::has(size_t candidate) const {
  return std::ranges::none_of(needed_, [&](uint32_t unit) { return turns_.at(unit)[candidate].empty(); });
}

size_t Samples::missing() const {
  size_t count = 0;
  for (const uint32_t unit : needed_) {
    for (size_t candidate = 0; candidate < failed_.size(); ++candidate)
      count += !failed_[candidate] && turns_.at(unit)[candidate].empty();
  }
  return count;
}

size_t Samples::rounds_possible() const {
  size_t count = SIZE_MAX;
  for (const uint32_t unit : needed_) {
    for (size_t candidate = 0; candidate < failed_.size(); ++candidate)
      if (!failed_[candidate]) count = std::min(count, turns_.at(unit)[candidate].size());
  }
  return count;
}

double Samples::ratio_of(const std::vector<Turn>& turns, size_t round, size_t count) {
  std::vector<Turn> own;
  for (size_t index = round; index < turns.size(); index += count) own.push_back(turns[index]);
  std::ranges::sort(own, {}, &Turn::ratio);
  Turn all;
  for (const Turn& turn : own) all += turn;
  Turn kept;
  double before = 0;
  for (const Turn& turn : own) {
    const double margin = outlying_share * all.usual;
    if (before + turn.usual > margin && before < all.usual - margin) kept += turn;
    before += turn.usual;
  }
  return kept.ratio();
}

std::vector<std::vector<double>> Samples::rounds(size_t count) const {
  std::vector rounds(count, std::vector(failed_.size(), profile_.seconds()));
  for (const auto& [unit, by_candidate] : turns_) {
    // A unit that some candidate did not meet counts as the same for all.
    size_t met = SIZE_MAX;
    for (size_t candidate = 0; candidate < failed_.size(); ++candidate)
      if (!failed_[candidate]) met = std::min(met, by_candidate[candidate].size());
    for (size_t candidate = 0; met >= count && candidate < failed_.size(); ++candidate) {
      for (size_t round = 0; !failed_[candidate] && round < count; ++round)
        rounds[round][candidate] +=
            profile_[unit].seconds * (ratio_of(by_candidate[candidate], round, count) - 1);
    }
  }
  for (size_t candidate = 0; candidate < failed_.size(); ++candidate) {
    for (std::vector<double>& round : rounds)
      round[candidate] *= failed_[candidate] ? slowdown_of_failure : 1;
  }
  return rounds;
}

}  // namespace cp::tools
