// A source file of a build.
#pragma once

#include "frontends/cpcc/command.hpp"

namespace cp::cpcc {

struct Source {
  std::string path;
  Language language = Language::cuda;
  Strings options;  // Those that every pass over it has.
  uint64_t id = 0;  // Tells it from the program's other files, in the names of its static variables.

  // The file's name with no folder and no suffix.
  std::string stem() const;
};

// Nothing if the file is for the linker. Fails if it is missing, or of no known kind.
std::optional<Source> describe_source(const Command& command, const std::string& path);

}  // namespace cp::cpcc
