// Estimates from noisy timings.
#pragma once

#include <cp/tune.h>

#include <vector>

namespace cp::tune {

double median(std::vector<double> samples);

// A ratio of speeds, from one independent sample of it for each round. A fifth of the samples at each end
// count only by their rank, so that a run which something disturbed neither makes a gain nor hides one.
class Estimate {
 public:
  void add(double ratio);
  size_t count() const { return logs_.size(); }

  // These need two samples or more.
  cp_tune_ratio_t ratio() const;
  // Half the width of the interval, as a fraction.
  double margin() const;
  // Whether the ratio exceeds 1 + `least`, and is 1.5 standard errors above 1. That is enough to choose by,
  // and too weak to claim a gain.
  bool suggests(double least) const;

 private:
  struct Summary {
    double mean;
    double error;   // The standard error.
    double margin;  // Of the 95% interval.
  };
  Summary summary() const;

  std::vector<double> logs_;  // Sorted.
};

}  // namespace cp::tune
