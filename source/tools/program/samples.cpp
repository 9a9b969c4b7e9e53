#include "tools/program/samples.hpp"

#include <algorithm>

namespace cp::tools {
namespace {

// This share of the usual time is left out at each end: that of the fastest turns, and of the slowest.
constexpr double outlying_share = 0.1;
// What a candidate counts as if the driver would not launch it, or it had no turn.
constexpr double slowdown_of_failure = 10;

}  // namespace

Samples::Samples(const Profile& profile, size_t candidates, const std::set<uint32_t>& needed, bool by_band)
    : profile_(profile), by_band_(by_band), failed_(candidates) {
  for (const uint32_t unit : needed) {
    const UsualTimes& usual = profile[unit].usual;
    for (const auto& [band, share] : usual.bands())
      needed_.insert(part_of(unit, usual.nearest_large_band(band)));
  }
  for (const Part& part : needed_) turns_[part].resize(candidates);
}

void Samples::add(std::span<const preload::Timing> timings, std::span<const uint32_t> turns) {
  using Key = std::pair<Part, uint32_t>;  // With a turn.
  std::map<Key, std::map<uint32_t, std::vector<preload::Timing>>> by_process;
  for (const preload::Timing& timing : timings) {
    if (timing.turn >= turns.size()) continue;
    const UsualTimes& usual = profile_[timing.unit].usual;
    if (timing.seconds < 0) {
      failed_[turns[timing.turn]] = true;
    } else if (!usual.empty()) {
      const Part part = part_of(timing.unit, usual.band_of(usual.of(timing)));
      by_process[{part, timing.turn}][timing.process].push_back(timing);
    }
  }
  for (auto& [key, processes] : by_process) {
    const auto& [part, turn] = key;
    const UsualTimes& usual = profile_[part.first].usual;
    Turn sum;
    for (auto& [process, launches] : processes) {
      usual.drop_held_up(launches);
      for (const preload::Timing& launch : launches) sum += {launch.seconds, usual.of(launch)};
    }
    turns_.try_emplace(part, failed_.size()).first->second[turns[turn]].push_back(sum);
  }
}

void Samples::need_only_largest_bands() {
  std::erase_if(needed_, [&](Part part) {
    return part != part_of(part.first, profile_[part.first].usual.largest_band());
  });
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
  return std::ranges::none_of(needed_, [&](Part part) { return turns_.at(part)[candidate].empty(); });
}

size_t Samples::missing() const {
  size_t count = 0;
  for (const Part& part : needed_) {
    for (size_t candidate = 0; candidate < failed_.size(); ++candidate)
      count += !failed_[candidate] && turns_.at(part)[candidate].empty();
  }
  return count;
}

size_t Samples::fewest_turns(Part part) const {
  const auto found = turns_.find(part);
  if (found == turns_.end()) return 0;
  size_t count = SIZE_MAX;
  for (size_t candidate = 0; candidate < failed_.size(); ++candidate)
    if (!failed_[candidate]) count = std::min(count, found->second[candidate].size());
  return count;
}

size_t Samples::rounds_possible() const {
  size_t count = SIZE_MAX;
  for (const Part& part : needed_) count = std::min(count, fewest_turns(part));
  return count;
}

double Samples::ratio_of(const std::vector<Turn>& turns, size_t round, size_t count) {
  std::vector<Turn> own;
  for (size_t index = round; index < turns.size(); index += count) own.push_back(turns[index]);
  std::ranges::sort(own, {}, &Turn::ratio);
  Turn all;
  for (const Turn& turn : own) all += turn;
  const double margin = outlying_share * all.usual;
  Turn kept;
  double before = 0;
  for (const Turn& turn : own) {
    const double inside = std::min(before + turn.usual, all.usual - margin) - std::max(before, margin);
    if (inside > 0) kept += {turn.ratio() * inside, inside};
    before += turn.usual;
  }
  return kept.ratio();
}

// A small band that some candidate did not meet counts with the nearest large one. A large band or a unit
// that some candidate missed counts as unchanged.
std::map<Samples::Part, double> Samples::parts_met(size_t rounds) const {
  std::set<uint32_t> units;
  for (const auto& [part, turns] : turns_) units.insert(part.first);
  std::map<Part, double> seconds;
  for (const uint32_t unit : units) {
    const UsualTimes& usual = profile_[unit].usual;
    for (const auto& [band, share] : usual.bands()) {
      Part part = part_of(unit, band);
      if (fewest_turns(part) < rounds) part = part_of(unit, usual.nearest_large_band(band));
      if (fewest_turns(part) >= rounds) seconds[part] += share * profile_[unit].seconds;
    }
  }
  return seconds;
}

std::vector<std::vector<double>> Samples::rounds(size_t count) const {
  std::vector rounds(count, std::vector(failed_.size(), profile_.seconds()));
  for (const auto& [part, seconds] : parts_met(count)) {
    for (size_t candidate = 0; candidate < failed_.size(); ++candidate) {
      for (size_t round = 0; !failed_[candidate] && round < count; ++round)
        rounds[round][candidate] += seconds * (ratio_of(turns_.at(part)[candidate], round, count) - 1);
    }
  }
  for (size_t candidate = 0; candidate < failed_.size(); ++candidate) {
    for (std::vector<double>& round : rounds)
      round[candidate] *= failed_[candidate] ? slowdown_of_failure : 1;
  }
  return rounds;
}

}  // namespace cp::tools
