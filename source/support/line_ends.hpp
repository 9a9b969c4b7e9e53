#pragma once

#include <string>

namespace cp {

// Turns each CR that no LF follows into an LF. Otherwise a first line's comment would swallow the whole text.
inline void end_lines_with_lf(std::string& text) {
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
}

}  // namespace cp
