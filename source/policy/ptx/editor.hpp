// Writes a plan into the modules' text.
#pragma once

#include "policy/ptx/qualifiers.hpp"

namespace cp::policy::ptx {

struct Splice {
  Range range;
  std::string text;
};

// `range` of `text` with the splices, which must not overlap. What follows a splice stays on its line.
std::string spliced(std::string_view text, Range range, std::vector<Splice> splices);

// The new text of each unit; empty for one that stays as it is.
std::vector<std::string> edit(const Program& program, const std::vector<Dialect>& dialects,
                              const std::vector<Body>& bodies);

}  // namespace cp::policy::ptx
