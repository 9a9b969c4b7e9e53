// The files that source can include, found without a compiler.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cp {

struct Includes {
  // Path to contents. Conditions are ignored and every folder is tried, so this holds more than the compiler
  // reads, and changes when a new header would shadow an old one. The compiler's own headers are not in it.
  std::map<std::string, std::string> files;
  // Each name as a directive spells it, and the paths that it may stand for.
  std::map<std::string, std::set<std::string>> spellings;
  // The path of every find, in the order of the search. It changes when two folders swap places.
  std::vector<std::string> order;
  // Why the output may depend on more than that, such as `#include MACRO` or __TIME__. Empty if it does not.
  std::string doubt;
};

// The text as the preprocessor sees it: a backslash at a line's end joins it to the next, even within a word.
std::string with_lines_joined(std::string_view given);

// `path` is where the source lies. The folders of `options`, and of CPATH and its like, are searched, and so
// are `system_folders`.
Includes find_includes(const std::string& path, std::string_view code,
                       const std::vector<std::string>& options,
                       const std::vector<std::string>& system_folders = {});

}  // namespace cp
