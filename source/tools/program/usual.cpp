#include "tools/program/usual.hpp"

#include <algorithm>
#include <cmath>

namespace cp::tools {
namespace {

// Fewer launches than this agree too often by chance.
constexpr size_t least_pairs = 4;

// The logarithms of one launch's times in two runs.
struct Pair {
  uint64_t ordinal;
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

}  // namespace

UsualTimes::UsualTimes(std::span<const preload::Timing> first_run) {
  std::map<uint64_t, std::vector<preload::Timing>> by_size;
  for (const preload::Timing& timing : first_run) by_size[timing.blocks].push_back(timing);
  for (auto& [blocks, launches] : by_size) {
    const auto count = static_cast<double>(launches.size());
    // The first launch also pays for setting the kernel up.
    if (launches.size() > 2 && launches.front().ordinal == 0) launches.erase(launches.begin());
    Size& size = sizes_[blocks];
    for (const preload::Timing& launch : launches) {
      size.mean += launch.seconds / static_cast<double>(launches.size());
      size.first[launch.ordinal] = launch.seconds;
    }
    total_ += size.mean * count;
  }
}

void UsualTimes::refine(std::span<const preload::Timing> second_run) {
  std::map<uint64_t, std::vector<Pair>> by_size;
  for (const preload::Timing& launch : second_run) {
    const auto size = sizes_.find(launch.blocks);
    if (size == sizes_.end()) continue;
    if (const auto first = size->second.first.find(launch.ordinal); first != size->second.first.end())
      by_size[launch.blocks].push_back({launch.ordinal, std::log(first->second), std::log(launch.seconds)});
  }
  for (const auto& [blocks, pairs] : by_size) {
    if (pairs.size() < least_pairs) continue;
    Size& size = sizes_[blocks];
    const double weight = agreement(pairs);
    // A disturbance only ever adds time, so the shorter of the two counts.
    for (const Pair& pair : pairs)
      size.usual[pair.ordinal] =
          std::exp(std::lerp(std::log(size.mean), std::min(pair.first, pair.second), weight));
    // The launch that was left out is taken to be like the next.
    size.usual.try_emplace(0, size.usual.begin()->second);
  }
}

double UsualTimes::of(const preload::Timing& launch) const {
  const auto nearest = sizes_.lower_bound(launch.blocks);
  const Size& size = nearest == sizes_.end() ? sizes_.rbegin()->second : nearest->second;
  const auto own = size.usual.find(launch.ordinal);
  return own == size.usual.end() ? size.mean : own->second;
}

}  // namespace cp::tools
