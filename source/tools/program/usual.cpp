#include "tools/program/usual.hpp"

#include <algorithm>
#include <cmath>

namespace cp::tools {
namespace {

// Fewer launches than this agree too often by chance.
constexpr size_t least_pairs = 4;
// A launch may have been held up if it is this many times as slow as the middle one.
constexpr double held_up_ratio = 2;
// If such launches take more of a plain run's time than this, they are the program's own.
constexpr double most_held_up_share = 0.05;
// More than one in this many, and a candidate is the cause.
constexpr size_t launches_for_one_held_up = 8;

// The logarithms of one launch's times in two runs.
struct Pair {
  std::pair<uint32_t, uint64_t> place;
  double first;
  double second;
};

// The share of the variance that both runs have in common, from 0 to 1.
double agreement(const std::vector<Pair>& pairs) {
  const auto count = static_cast<double>(pairs.size());
  double first_mean = 0;
  double second_mean = 0;
  for (const Pair& pair : pairs) {
    first_mean += pair.first / count;
    second_mean += pair.second / count;
  }
  double common = 0;
  double all = 0;
  for (const Pair& pair : pairs) {
    common += (pair.first - first_mean) * (pair.second - second_mean);
    all += (std::pow(pair.first - first_mean, 2) + std::pow(pair.second - second_mean, 2)) / 2;
  }
  return common > 0 ? common / all : 0;
}

double seconds_of(std::span<const preload::Timing> launches) {
  double sum = 0;
  for (const preload::Timing& launch : launches) sum += launch.seconds;
  return sum;
}

}  // namespace

UsualTimes::UsualTimes(std::span<const preload::Timing> first_run) {
  std::map<uint64_t, std::vector<preload::Timing>> by_size;
  for (const preload::Timing& timing : first_run) by_size[timing.blocks].push_back(timing);
  for (auto& [blocks, launches] : by_size) {
    const auto count = static_cast<double>(launches.size());
    // A process's first launch also pays for setting the kernel up.
    if (std::ranges::any_of(launches, [](const preload::Timing& launch) { return launch.ordinal > 1; }))
      std::erase_if(launches, [](const preload::Timing& launch) { return launch.ordinal == 0; });
    Size& size = sizes_[blocks];
    size.mean = seconds_of(launches) / static_cast<double>(launches.size());
    for (const preload::Timing& launch : launches)
      size.first[{launch.process, launch.ordinal}] = launch.seconds;
    total_ += size.mean * count;
  }
}

void UsualTimes::refine(std::span<const preload::Timing> second_run) {
  if (empty()) return;
  std::map<uint64_t, std::vector<Pair>> by_size;
  for (const preload::Timing& launch : second_run) {
    const auto size = sizes_.find(launch.blocks);
    if (size == sizes_.end()) continue;
    const auto first = size->second.first.find({launch.process, launch.ordinal});
    if (first != size->second.first.end())
      by_size[launch.blocks].push_back({first->first, std::log(first->second), std::log(launch.seconds)});
  }
  for (const auto& [blocks, pairs] : by_size) {
    if (pairs.size() < least_pairs) continue;
    Size& size = sizes_[blocks];
    const double weight = agreement(pairs);
    // A disturbance only ever adds time, so the shorter of the two counts.
    for (const Pair& pair : pairs)
      size.usual[pair.place] =
          std::exp(std::lerp(std::log(size.mean), std::min(pair.first, pair.second), weight));
  }
  std::vector<preload::Timing> launches(second_run.begin(), second_run.end());
  is_steady_ = seconds_of(sort_out_slow(launches)) <= most_held_up_share * seconds_of(second_run);
}

double UsualTimes::of(const preload::Timing& launch) const {
  const auto nearest = sizes_.lower_bound(launch.blocks);
  const Size& size = nearest == sizes_.end() ? sizes_.rbegin()->second : nearest->second;
  // A process's first launch has no usual time of its own, and gets that of the next.
  const auto own = size.usual.lower_bound({launch.process, launch.ordinal});
  return own != size.usual.end() && own->first.first == launch.process ? own->second : size.mean;
}

std::span<preload::Timing> UsualTimes::sort_out_slow(std::span<preload::Timing> launches) const {
  const auto ratio = [&](const preload::Timing& launch) { return launch.seconds / of(launch); };
  std::ranges::sort(launches, {}, ratio);
  const double limit = held_up_ratio * ratio(launches[launches.size() / 2]);
  return {std::ranges::upper_bound(launches, limit, {}, ratio), launches.end()};
}

void UsualTimes::drop_held_up(std::vector<preload::Timing>& launches) const {
  const size_t slow = is_steady_ ? sort_out_slow(launches).size() : 0;
  if (slow <= std::max<size_t>(1, launches.size() / launches_for_one_held_up))
    launches.resize(launches.size() - slow);
}

}  // namespace cp::tools
