// Gives every run of a program the standard input that cpctl has.
#pragma once

#include <sys/types.h>

#include <functional>
#include <stop_token>
#include <string>

namespace cp::tools {

class SameInput {
 public:
  SameInput();

  // Calls `run` with a descriptor that reads the input from its start. A terminal is passed on as it is.
  void with(const std::function<void(int input)>& run);

 private:
  // Moves at most this many bytes from the input to `seen_`.
  void take(size_t count);
  void feed(int descriptor, const std::stop_token& stop);

  off_t start_;       // Negative unless the input is a file.
  std::string seen_;  // What has come through a pipe. It may never end, so it is read only as a run goes on.
};

}  // namespace cp::tools
