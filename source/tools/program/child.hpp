// Runs the user's program with the preload library, and passes signals on to it.
#pragma once

#include <unistd.h>

#include "support/text.hpp"

namespace cp::tools {

// What a signal to cpctl does, besides going to the program. With no program running, it cleans up and ends.
enum class OnSignal {
  leave_it_to_the_program,
  end_after_the_program  // A second signal does not wait for that.
};

// Call this once, before any thread starts. `outputs` are the files that the command may write.
void prepare_for_programs(OnSignal rule, const Strings& outputs);

// Descriptors for the program's standard streams.
struct Streams {
  int input = STDIN_FILENO;
  int output = STDOUT_FILENO;
  int errors = STDERR_FILENO;
};

// Returns its status as waitpid gives it. `socket` is a Server's name.
int run_program(const Strings& command, const std::string& socket, const Streams& streams = {});

// The exit status for such a status. If a signal ended the program, this ends cpctl by the same.
int pass_on(int status);

}  // namespace cp::tools
