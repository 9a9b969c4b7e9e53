// Numbers for people to read.
#pragma once

#include <iomanip>
#include <sstream>
#include <string>

namespace cp {

// With a point whatever the locale, and padded on the left to `width`.
inline std::string fixed(double value, int decimals, int width = 0) {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);
  text.imbue(std::locale::classic());
  text << std::fixed << std::setprecision(decimals) << std::setw(width) << value;
  return text.str();
}

}  // namespace cp
