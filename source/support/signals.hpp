// Ends a command on SIGINT, SIGTERM and their like with nothing left behind: no compiler, no temporary file.
#pragma once

#include <csignal>
#include <string>
#include <vector>

namespace cp {

// From now on those signals clean up, and then end the process as they would have. `outputs` are the files
// that the command may write. A signal that is ignored, as under nohup, stays so. Call it before any other
// thread starts. `intercept` sees each signal but SIGPIPE first, on a thread of its own, and returns true if
// it has dealt with it.
void clean_up_on_signals(const std::vector<std::string>& outputs,
                         bool (*intercept)(const siginfo_t&) = nullptr);

// Ends the process as the signal does by default.
[[noreturn]] void end_by(int signal);

// Call this first in main. If a signal started this run of the program to clean up, it does that and never
// returns.
void finish_if_signalled(int argc, char** argv);

}  // namespace cp
