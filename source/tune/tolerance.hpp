// Compares floating-point outputs that vary from run to run.
#pragma once

#include <cp/tune.h>

#include <string_view>

namespace cp::tune {

// Unmodified runs that are further apart than this differ by more than the order of their sums.
constexpr double kMostSpread = 0.1;
// So many unmodified runs show how far outputs vary. While each is further from the first than those before,
// more follow: if that goes on to the end, they drift, since some memory is not put back.
constexpr size_t kRunsToLearn = 4;
constexpr size_t kRunsToSeeDrift = 12;

// The largest difference between two arrays, as a fraction of the largest finite number in `expected`. It is
// infinite if they disagree on what is infinite or NaN, or in bytes after the last whole element.
double deviation(cp_tune_element_t element, std::string_view expected, std::string_view found);

// The deviation to allow where unmodified runs showed one of `spread`.
double learnt_tolerance(cp_tune_element_t element, double spread);

}  // namespace cp::tune
