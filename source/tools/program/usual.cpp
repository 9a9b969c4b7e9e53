#include "tools/program/usual.hpp"

#include <algorithm>
#include <climits>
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
// The longest time of a band, over its shortest.
constexpr double band_width = 4;
// A band that has less than this of the largest band's time is small.
constexpr double least_band = 0.1;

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

// A process's first launch also pays for setting the kernel up, so it is left out if there are enough others.
void drop_first(std::vector<preload::Timing>& launches) {
  if (std::ranges::any_of(launches, [](const preload::Timing& launch) { return launch.ordinal > 1; }))
    std::erase_if(launches, [](const preload::Timing& launch) { return launch.ordinal == 0; });
}

}  // namespace

UsualTimes::UsualTimes(std::span<const preload::Timing> first_run) {
  std::map<uint64_t, std::vector<preload::Timing>> by_size;
  for (const preload::Timing& timing : first_run) by_size[timing.blocks].push_back(timing);
  for (auto& [blocks, launches] : by_size) {
    Size& size = sizes_[blocks];
    size.count = static_cast<double>(launches.size());
    drop_first(launches);
    size.mean = seconds_of(launches) / static_cast<double>(launches.size());
    for (const preload::Timing& launch : launches)
      size.first[{launch.process, launch.ordinal}] = launch.seconds;
    total_ += size.mean * size.count;
  }
  measure_bands();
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
  measure_bands();
  std::vector<preload::Timing> launches(second_run.begin(), second_run.end());
  drop_first(launches);
  is_steady_ = seconds_of(sort_out_slow(launches)) <= most_held_up_share * seconds_of(launches);
}

double UsualTimes::of(const preload::Timing& launch) const {
  const auto nearest = sizes_.lower_bound(launch.blocks);
  const Size& size = nearest == sizes_.end() ? sizes_.rbegin()->second : nearest->second;
  // A process's first launch has no usual time of its own, and gets that of the next.
  const auto own = size.usual.lower_bound({launch.process, launch.ordinal});
  return own != size.usual.end() && own->first.first == launch.process ? own->second : size.mean;
}

int UsualTimes::band_of(double seconds) const {
  return static_cast<int>(std::lround(std::log(seconds / mean_) / std::log(band_width)));
}

int UsualTimes::largest_band() const {
  return std::ranges::max_element(bands_, {}, [](const auto& each) { return each.second; })->first;
}

bool UsualTimes::has_several_large_bands() const {
  return nearest_large_band(bands_.begin()->first) != nearest_large_band(bands_.rbegin()->first);
}

int UsualTimes::nearest_large_band(int band) const {
  const double largest = bands_.at(largest_band());
  const auto distance = [&](const auto& each) {
    return each.second < least_band * largest ? INT_MAX : std::abs(each.first - band);
  };
  return std::ranges::min_element(bands_, {}, distance)->first;
}

void UsualTimes::measure_bands() {
  std::map<double, double> sums;  // For each usual time, that of all launches which have it.
  double all = 0;
  for (const auto& [blocks, size] : sizes_) {
    for (const auto& [place, first] : size.first) {
      const double seconds = of({.process = place.first, .ordinal = place.second, .blocks = blocks});
      const double sum = seconds * size.count / static_cast<double>(size.first.size());
      sums[seconds] += sum;
      all += sum;
    }
  }
  mean_ = 1;
  for (const auto& [seconds, sum] : sums) mean_ *= std::pow(seconds, sum / all);
  bands_.clear();
  for (const auto& [seconds, sum] : sums) bands_[band_of(seconds)] += sum / all;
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
