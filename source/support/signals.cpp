// A handler can do little safely, and other threads would go on starting compilers while it worked. So the
// handler only executes the program again. That ends the other threads at once, keeps the process id and the
// children, and leaves an ordinary program to do the cleaning.
#include "support/signals.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <span>
#include <thread>

#include "support/cache_folder.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/leftovers.hpp"

namespace cp {
namespace {

constexpr std::array stopping_signals = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE,
                                         SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
constexpr const char* cleaner_name = "libcp-cleaning-up";

// For each of stopping_signals, the cleaner's arguments: its name, the signal, the children to spare, and the
// folders that may hold half-written files.
std::array<const char* const*, stopping_signals.size()> cleaner_arguments;

void start_cleaner(int signal) {
  const char* const* arguments =
      cleaner_arguments[std::ranges::find(stopping_signals, signal) - stopping_signals.begin()];
  execv("/proc/self/exe", const_cast<char* const*>(arguments));
  end_by(signal);
}

std::vector<pid_t> children() {
  std::vector<pid_t> found;
  siginfo_t unused{};
  if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0) return found;
  for (const std::string& name : list_folder("/proc")) {
    // Only a child can be waited for.
    const auto id = static_cast<pid_t>(parse_number(name).value_or(0));
    if (id && waitid(P_PID, id, &unused, WEXITED | WNOHANG | WNOWAIT) == 0) found.push_back(id);
  }
  return found;
}

void end_children(const std::vector<std::string_view>& spared) {
  // The children of a compiler that is killed then become ours, and are found in the next round.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (bool any = true; any;) {
    any = false;
    for (const pid_t child : children()) {
      if (std::ranges::count(spared, cat(child)) || kill(child, SIGKILL) != 0) continue;
      waitpid(child, nullptr, 0);
      any = true;
    }
  }
}

}  // namespace

void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);  // A container's first process is not ended by its own signal.
}

void clean_up_on_signals(const std::vector<std::string>& outputs, bool (*intercept)(const siginfo_t&)) {
  // A shell may have left children to this process, as for `cpctl ... > >(tee log)`.
  std::vector<std::string> words{cleaner_name, "", join(children(), ",")};
  for (const std::string& output : outputs) {
    std::error_code ignored;
    if (!output.empty()) words.push_back(parent_folder(std::filesystem::weakly_canonical(output, ignored)));
  }
  struct sigaction action{};
  action.sa_handler = start_cleaner;
  for (const int signal : stopping_signals) sigaddset(&action.sa_mask, signal);
  // Never destroyed: a signal may come during exit.
  static auto& kept =
      *new std::array<std::pair<std::vector<std::string>, std::vector<const char*>>, stopping_signals.size()>;
  sigset_t awaited;
  sigemptyset(&awaited);
  for (size_t index = 0; index < stopping_signals.size(); ++index) {
    auto& [strings, pointers] = kept[index];
    strings = words;
    strings[1] = cat(stopping_signals[index]);
    pointers = c_strings(strings);
    pointers.push_back(nullptr);
    cleaner_arguments[index] = pointers.data();
    struct sigaction before{};
    sigaction(stopping_signals[index], nullptr, &before);
    if (before.sa_handler == SIG_IGN) continue;
    sigaction(stopping_signals[index], &action, nullptr);
    if (stopping_signals[index] != SIGPIPE) sigaddset(&awaited, stopping_signals[index]);
  }
  // NVRTC installs handlers of its own for a moment, so every thread blocks the signals, and one waits for
  // them. That does not work for SIGPIPE, which goes to the thread that writes.
  pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  std::thread([awaited, intercept] {
    for (siginfo_t signal{};;) {
      if (sigwaitinfo(&awaited, &signal) > 0 && !(intercept && intercept(signal)))
        start_cleaner(signal.si_signo);
    }
  }).detach();
}

void finish_if_signalled(int argc, char** argv) {
  if (argc < 3 || std::string_view(argv[0]) != cleaner_name) return;
  end_children(split(argv[2], ','));
  remove_own_temporary_folders();
  for (const char* folder : std::span(argv + 3, argv + argc)) remove_own_pending_files(folder);
  try {
    remove_own_pending_files(CacheFolder().path());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): with a bad CP_CACHE_SIZE, nothing was cached.
  }
  end_by(static_cast<int>(parse_number(argv[1]).value_or(SIGTERM)));
}

}  // namespace cp
