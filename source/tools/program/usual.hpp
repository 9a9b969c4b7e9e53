// How long each launch of a kernel or graph takes with no policy. Candidates get different launches, which
// need not be alike, so each launch is compared with its own usual time.
#pragma once

#include <map>
#include <span>

#include "frontends/preload/protocol/messages.hpp"

namespace cp::tools {

// Of one unit.
class UsualTimes {
 public:
  UsualTimes() = default;
  // Takes a plain run's times. All launches of one size then count as alike.
  explicit UsualTimes(std::span<const preload::Timing> first_run);

  // Takes another plain run's. Differences between launches that both runs show are the program's, and not
  // noise.
  void refine(std::span<const preload::Timing> second_run);

  bool empty() const { return sizes_.empty(); }
  uint64_t min_blocks() const { return sizes_.begin()->first; }
  uint64_t max_blocks() const { return sizes_.rbegin()->first; }
  double total() const { return total_; }
  // A size that the plain run did not have counts as the next that it had.
  double of(const preload::Timing& launch) const;

 private:
  struct Size {
    double mean = 0;
    std::map<uint64_t, double> first;  // The first run's times, by ordinal.
    std::map<uint64_t, double> usual;  // By ordinal. Empty before refine().
  };

  std::map<uint64_t, Size> sizes_;  // By blocks.
  double total_ = 0;
};

}  // namespace cp::tools
