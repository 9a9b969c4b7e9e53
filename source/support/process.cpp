#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "support/error.hpp"
#include "support/files.hpp"

namespace cp {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  return pointers;
}

std::vector<char*> environment_with(const std::vector<std::string>& variables) {
  std::vector<char*> all = pointers_to(variables);
  for (char** inherited = environ; *inherited; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    if (std::ranges::none_of(variables, [&](const std::string& own) { return own.starts_with(name); })) {
      all.push_back(*inherited);
    }
  }
  all.push_back(nullptr);
  return all;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command,
                          const std::vector<std::string>& variables) {
  std::vector<char*> arguments = pointers_to(command);
  arguments.push_back(nullptr);
  const std::vector<char*> child_environment = environment_with(variables);

  // A file, unlike a pipe, cannot be held open by a child that another thread forks meanwhile.
  const FileDescriptor output(memfd_create("libcp-output", MFD_CLOEXEC));
  if (output.get() < 0) fail(CP_RESULT_ERROR_SYSTEM, "cannot run ", command[0], ": ", system_message(errno));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // A compiler driver waits for its own children, which it cannot if it inherits an ignored SIGCHLD.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &actions, &attributes, arguments.data(), child_environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error) fail(CP_RESULT_ERROR_UNAVAILABLE, "cannot run ", command[0], ": ", system_message(error));

  // Where the application ignores SIGCHLD, the wait ends with ECHILD and the status stays 0: callers also
  // check that the file they asked for exists.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  lseek(output.get(), 0, SEEK_SET);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), output.read_all(command[0])};
}

}  // namespace cp
