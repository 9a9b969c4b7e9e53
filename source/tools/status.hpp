// cpctl's exit statuses, and how a failure becomes one.
#pragma once

#include <stdexcept>
#include <string>

namespace cp::tools {

enum Status {
  exit_done = 0,
  exit_failed = 1,
  exit_bad_usage = 2,
  exit_refused = 3,
  exit_not_executable = 126,  // These two are a shell's, for a program that does not start.
  exit_not_found = 127
};

// A failure that has its own status.
struct Failure : std::runtime_error {
  Failure(int own, const std::string& message) : std::runtime_error(message), status(own) {}
  int status;
};

// Prints the exception in flight, and returns its status. Call it only inside a catch block.
int complain();

}  // namespace cp::tools
