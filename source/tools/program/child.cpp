#include "tools/program/child.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>
#include <mutex>
#include <utility>

#include "frontends/preload/protocol/messages.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/signals.hpp"
#include "tools/status.hpp"

namespace cp::tools {
namespace {

// The program starts with the signal settings that cpctl was started with.
sigset_t first_mask;
bool children_were_ignored = false;

OnSignal on_signal;
std::mutex child_mutex;  // Guards the next two.
pid_t child = 0;
int passed_signal = 0;

bool intercept(const siginfo_t& signal) {
  const std::scoped_lock lock(child_mutex);
  if (!child || (passed_signal && on_signal == OnSignal::end_after_the_program)) return false;
  passed_signal = signal.si_signo;
  // A terminal sends Ctrl-C and Ctrl-\ to the whole process group.
  const bool has_it = signal.si_code == SI_KERNEL &&
                      (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT) &&
                      getpgid(child) == getpgrp();
  if (!has_it) kill(child, signal.si_signo);
  return true;
}

std::string preload_library() {
  Dl_info loader{};
  dladdr(dlsym(RTLD_DEFAULT, "cpGetVersion"), &loader);
  std::string path = std::filesystem::canonical(loader.dli_fname).replace_filename("libcp_preload.so");
  if (!is_file(path))
    throw Failure(exit_refused, cat(path, " is missing; it is built only where CUDA's headers are"));
  return path;
}

Strings environment_for(const std::string& socket, const std::string& library) {
  // The user's preloaded libraries stay first. AddressSanitizer refuses to start if it is not the first
  // library, lest another replace malloc; ours does not, so that check is turned off.
  const std::string others = environment("LD_PRELOAD");
  const std::string sanitizer = environment("ASAN_OPTIONS");
  Strings variables{cat("LD_PRELOAD=", others, others.empty() ? "" : ":", library),
                    cat("ASAN_OPTIONS=verify_asan_link_order=0", sanitizer.empty() ? "" : ":", sanitizer),
                    cat(preload::socket_variable, '=', socket)};
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view variable = *entry;
    // A libcp in the program would apply CP_POLICY_FILE a second time.
    if (!is_one_of(variable.substr(0, variable.find('=')),
                   {"LD_PRELOAD", "ASAN_OPTIONS", "CP_POLICY_FILE", preload::socket_variable}))
      variables.emplace_back(variable);
  }
  return variables;
}

std::vector<const char*> terminated(const Strings& strings) {
  std::vector<const char*> pointers = c_strings(strings);
  pointers.push_back(nullptr);
  return pointers;
}

// Runs between fork and exec, so it takes no lock and no memory. Tells `errors` why the program did not
// start.
[[noreturn]] void become(const char* const* arguments, const char* const* variables, const Streams& streams,
                         int errors) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cpctl cannot pass on.
  dup2(streams.input, STDIN_FILENO);
  dup2(streams.output, STDOUT_FILENO);
  dup2(streams.errors, STDERR_FILENO);
  // cpctl's handlers must not see a signal that comes before the exec.
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  if (children_were_ignored) std::signal(SIGCHLD, SIG_IGN);
  sigprocmask(SIG_SETMASK, &first_mask, nullptr);
  execvpe(arguments[0], const_cast<char* const*>(arguments), const_cast<char* const*>(variables));
  const int error = errno;
  _exit(write(errors, &error, sizeof error) < 0 ? exit_failed : exit_not_found);
}

int wait_for_child() {
  // The child is reaped only under the lock, so that no signal is passed to a new process with its id.
  siginfo_t unused{};
  while (waitid(P_PID, child, &unused, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  int status = 0;
  std::unique_lock lock(child_mutex);
  waitpid(std::exchange(child, 0), &status, 0);
  if (!passed_signal || on_signal == OnSignal::leave_it_to_the_program) return status;
  kill(getpid(), passed_signal);
  lock.unlock();
  for (;;) pause();
}

}  // namespace

void prepare_for_programs(OnSignal rule, const Strings& outputs) {
  on_signal = rule;
  sigprocmask(SIG_SETMASK, nullptr, &first_mask);
  children_were_ignored = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  // What the program leaves running then becomes cpctl's, which ends its children when it cleans up.
  if (rule == OnSignal::end_after_the_program) prctl(PR_SET_CHILD_SUBREAPER, 1);
  clean_up_on_signals(outputs, intercept);
}

int run_program(const Strings& command, const std::string& socket, const Streams& streams) {
  // LD_PRELOAD has no way to quote a space or a colon, so such a path is named by a descriptor of cpctl's.
  std::string library = preload_library();
  const FileDescriptor opened(open(library.c_str(), O_RDONLY | O_CLOEXEC));
  if (library.find_first_of(" :") != library.npos) library = cat("/proc/", getpid(), "/fd/", opened.get());
  const Strings variables = environment_for(socket, library);
  const std::vector<const char*> variable_list = terminated(variables);
  const std::vector<const char*> argument_list = terminated(command);

  std::array<int, 2> ends{-1, -1};
  std::unique_lock lock(child_mutex);
  const pid_t started = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (started == 0) become(argument_list.data(), variable_list.data(), streams, ends[1]);
  int error = started < 0 ? errno : 0;
  child = std::max(started, 0);
  lock.unlock();
  const FileDescriptor errors(ends[0]);
  close(ends[1]);
  if (started > 0 && read(errors.get(), &error, sizeof error) != sizeof error) return wait_for_child();
  if (started > 0) wait_for_child();
  throw Failure(error == ENOENT ? exit_not_found : exit_not_executable,
                cat("cannot run '", command[0], "': ", system_message(error)));
}

int pass_on(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  end_by(WTERMSIG(status));
}

}  // namespace cp::tools
