#include "tune/tolerance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace cp::tune {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kSpreadsAllowed = 8;

template <class Type>
Type read(const char* bytes) {
  Type value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

double read_half(const char* bytes) {
  const auto bits = read<uint16_t>(bytes);
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  const double size = exponent == 31  ? (fraction ? std::nan("") : kInfinity)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 ? -size : size;
}

struct Format {
  size_t size;
  double epsilon;
  double (*read)(const char*);
};

Format format_of(cp_tune_element_t element) {
  switch (element) {
    case CP_TUNE_ELEMENT_F16:
      return {2, 0x1p-10, read_half};
    case CP_TUNE_ELEMENT_BF16:
      return {2, 0x1p-7, [](const char* at) -> double {
                return std::bit_cast<float>(uint32_t{read<uint16_t>(at)} << 16);
              }};
    case CP_TUNE_ELEMENT_F32:
      return {4, 0x1p-23, [](const char* at) -> double { return read<float>(at); }};
    default:
      return {8, 0x1p-52, read<double>};
  }
}

}  // namespace

double deviation(cp_tune_element_t element, std::string_view expected, std::string_view found) {
  const Format format = format_of(element);
  const size_t whole = expected.size() - expected.size() % format.size;
  if (expected.substr(whole) != found.substr(whole)) return kInfinity;
  double largest = 0;
  double furthest = 0;
  for (size_t at = 0; at < whole; at += format.size) {
    const double a = format.read(&expected[at]);
    const double b = format.read(&found[at]);
    if (std::isfinite(a) && std::isfinite(b)) {
      largest = std::max(largest, std::abs(a));
      furthest = std::max(furthest, std::abs(a - b));
    } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
      return kInfinity;
    }
  }
  return furthest == 0 ? 0 : largest == 0 ? kInfinity : furthest / largest;
}

double learnt_tolerance(cp_tune_element_t element, double spread) {
  return kSpreadsAllowed * std::max(spread, format_of(element).epsilon);
}

}  // namespace cp::tune
