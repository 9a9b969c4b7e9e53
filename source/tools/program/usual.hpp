// How long each launch of a kernel or graph takes with no policy. Candidates get different launches, which
// need not be alike, so each launch is compared with its own usual time.
#pragma once

#include <map>
#include <span>
#include <vector>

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

  // Long and short launches may gain differently, so they are sorted into bands by their usual times. Band 0
  // is from half to twice the mean, band 1 from two to eight times, and so on.
  int band_of(double seconds) const;
  // The one that has most of the time.
  int largest_band() const;
  // A band is large if it has a tenth of the largest one's time. Gives the nearest such, which may be this
  // one.
  int nearest_large_band(int band) const;
  bool has_several_large_bands() const;
  // Each band's share of the time.
  const std::map<int, double>& bands() const { return bands_; }

  // Takes out of one process's launches those that the host or another program held up. It takes none if the
  // program's own launches vary as much.
  void drop_held_up(std::vector<preload::Timing>& launches) const;

 private:
  using Place = std::pair<uint32_t, uint64_t>;  // A launch's process and ordinal.
  struct Size {
    double count = 0;
    double mean = 0;
    std::map<Place, double> first;  // The first run's times.
    std::map<Place, double> usual;  // Empty before refine().
  };

  // The launches that are far slower than the others, for their usual times, go to the end. Returns those.
  std::span<preload::Timing> sort_out_slow(std::span<preload::Timing> launches) const;
  void measure_bands();

  std::map<uint64_t, Size> sizes_;  // By blocks.
  std::map<int, double> bands_;
  double mean_ = 0;  // Of the usual times: geometric, and with each weighted by its length.
  double total_ = 0;
  bool is_steady_ = false;
};

}  // namespace cp::tools
