// Child processes. Arguments never pass through a shell.
#pragma once

#include <string>
#include <vector>

namespace cp {

struct ProcessResult {
  int status = 0;      // The exit status, or 128 plus the signal that ended it. Zero if it is unknown.
  std::string output;  // Standard output and error, interleaved.
};

// Runs command[0], a path, with no input. `variables` (NAME=value) are added to this process's environment.
// With `printed`, standard output goes to a new file of that path. libcp's own code calls Tool::run.
ProcessResult run_process(const std::vector<std::string>& command,
                          const std::vector<std::string>& variables = {}, const std::string& printed = {});

}  // namespace cp
