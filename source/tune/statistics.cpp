#include "tune/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace cp::tune {
namespace {

constexpr double kSuggestiveErrors = 1.5;

// Student's t for a two-sided 95% interval. The last value errs on the wide side for more degrees of freedom.
double student(size_t degrees) {
  constexpr std::array kTable{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306,
                              2.262,  2.228, 2.201, 2.179, 2.160, 2.145, 2.131};
  return kTable[std::min(degrees, kTable.size()) - 1];
}

}  // namespace

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
}

void Estimate::add(double ratio) {
  const double value = std::log(ratio);
  logs_.insert(std::ranges::upper_bound(logs_, value), value);
}

// The trimmed mean, with Yuen's standard error from the winsorised samples.
Estimate::Summary Estimate::summary() const {
  const size_t cut = count() / 5;
  const size_t kept = count() - 2 * cut;
  const auto winsorised = [&](double value) { return std::clamp(value, logs_[cut], logs_[cut + kept - 1]); };
  double mean = 0;
  double centre = 0;
  double squares = 0;
  for (size_t index = cut; index < cut + kept; ++index) mean += logs_[index] / double(kept);
  for (const double value : logs_) centre += winsorised(value) / double(count());
  for (const double value : logs_) squares += std::pow(winsorised(value) - centre, 2);
  const double error = std::sqrt(squares / double(kept * (kept - 1)));
  return {mean, error, student(kept - 1) * error};
}

cp_tune_ratio_t Estimate::ratio() const {
  const Summary found = summary();
  return {std::exp(found.mean), std::exp(found.mean - found.margin), std::exp(found.mean + found.margin)};
}

double Estimate::margin() const { return summary().margin; }

bool Estimate::suggests(double least) const {
  const Summary found = summary();
  return found.mean > std::max(std::log1p(least), kSuggestiveErrors * found.error);
}

}  // namespace cp::tune
