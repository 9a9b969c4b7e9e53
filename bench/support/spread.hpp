#pragma once

#include <algorithm>
#include <vector>

namespace cp::bench {

struct Spread {
  double low;  // The quartiles.
  double median;
  double high;
};

inline Spread spread(std::vector<double> values) {
  std::ranges::sort(values);
  return {values[values.size() / 4], values[values.size() / 2], values[values.size() * 3 / 4]};
}

}  // namespace cp::bench
