// The one way to find, run and check a vendor's program, and to find a vendor's library.
#pragma once

#include <cp/cp.h>

#include <functional>

#include "support/version.hpp"

namespace cp {

// Paths at which a tool may lie, the preferred one first. In the first list an earlier folder wins, so that
// the parts of a toolkit come from one place. In the second an earlier name wins.
Strings in_folders(const Strings& folders, const Strings& names);
Strings on_path(const Strings& names);

// The folders of LD_LIBRARY_PATH, then `usual`, then the system's.
Strings library_folders(const Strings& usual = {});

// A program or library that may not be installed. Looking for it loads and runs nothing.
class Tool {
 public:
  struct Run {
    Strings arguments;
    Strings outputs;  // The paths at which the tool may write its result. With none, it prints its result.
    std::string subject;  // Begins the message of a failure: "a.ptx does not assemble".
    cp_result_t failure = CP_RESULT_ERROR_BUILD_FAILED;
    Strings variables;                                  // NAME=value, added to the environment.
    std::function<std::string(std::string_view)> tidy;  // Rewrites a line for the log; empty drops it.
  };

  // Takes the first of `paths` that is a file. `advice` tells the user how to get the tool.
  Tool(std::string name, Strings paths, std::string advice);

  bool found() const { return !path_.empty(); }
  // Fails with UNAVAILABLE, the folders that were searched and the advice, unless the tool was found.
  const std::string& path() const;
  // For a cache key: it changes when the tool is installed or replaced.
  std::string identity() const;
  // This one, and those that lie later among its paths. Each file comes once.
  std::vector<Tool> all_found() const;
  // What a program answers to --version. Empty if it is not found, or names none. Fails if it is killed.
  Version version() const;
  // As describe_software(), or else that it is missing and how to get it.
  std::string describe(std::string_view name, const Version& version, const Tested& tested) const;
  // The same for a library whose file's name ends in its version.
  std::string describe_library(std::string_view name, const Tested& tested) const;

  // Returns the program's result, and adds its messages to `log`. Fails with those messages too.
  std::string run(const Run& run, std::string& log) const;

 private:
  std::string name_;
  Strings searched_;
  std::string advice_;
  std::string path_;
};

}  // namespace cp
