// The files that source can include, found without a compiler.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/toolchain.hpp"

namespace cp::core {

struct Includes {
  // Path to contents. Conditions are ignored and every folder is tried, so this holds more than the compiler
  // reads, and changes when a new header would shadow an old one. The compiler's own headers are not in it.
  std::map<std::string, std::string> files;
  // Each name as a directive spells it, and the paths that it may stand for.
  std::map<std::string, std::set<std::string>> spellings;
  // Why the output may depend on more than that, such as `#include MACRO` or __TIME__. Empty if it does not.
  std::string doubt;
};

Includes find_includes(const Unit& source, const std::vector<std::string>& options);

}  // namespace cp::core
