#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"

namespace cp {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// A child loads and runs nothing from the current folder. That of a setuid program inherits no variable,
// since compilers take options and plug-ins from several.
std::vector<std::string> environment_with(const std::vector<std::string>& variables) {
  std::vector<std::string> all = variables;
  const auto is_set = [&](std::string_view name) {
    const std::string start = cat(name, '=');
    return std::ranges::any_of(all, [&](const std::string& own) { return own.starts_with(start); });
  };
  const bool secure = getauxval(AT_SECURE) != 0;
  for (char** inherited = environ; !secure && inherited && *inherited; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string name(entry.substr(0, entry.find('=')));
    if (is_set(name)) continue;
    if (!is_one_of(name, {"PATH", "LD_LIBRARY_PATH", "COMPILER_PATH"})) {
      all.emplace_back(entry);
    } else if (const std::vector<std::string> folders = search_path(name.c_str()); !folders.empty()) {
      all.push_back(cat(name, '=', join(folders, ":")));
    }
  }
  if (!is_set("PATH")) all.emplace_back("PATH=/usr/bin:/bin");
  return all;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command, const std::vector<std::string>& variables,
                          const std::string& printed) {
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<std::string> settings = environment_with(variables);
  const std::vector<char*> child_environment = pointers_to(settings);

  // A file, unlike a pipe, cannot be held open by a child that another thread forks meanwhile.
  const FileDescriptor output(memfd_create("libcp-output", MFD_CLOEXEC));
  if (output.get() < 0) fail(CP_RESULT_ERROR_SYSTEM, "cannot run ", command[0], ": ", system_message(errno));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
  if (!printed.empty())
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, printed.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // A compiler driver waits for its own children, which it cannot if it inherits an ignored SIGCHLD.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  // Nor should it inherit the signals that the calling thread blocks.
  sigset_t blocked;
  sigemptyset(&blocked);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &actions, &attributes, arguments.data(), child_environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error) fail(CP_RESULT_ERROR_UNAVAILABLE, "cannot run ", command[0], ": ", system_message(error));

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  lseek(output.get(), 0, SEEK_SET);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), output.read_all(command[0])};
}

}  // namespace cp
