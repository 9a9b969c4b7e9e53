#include "branch.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <thread>

namespace faults {
namespace {

namespace fs = std::filesystem;

std::string working_folder;
bool is_branch = false;

void link_tree(const fs::path& from, const fs::path& to) {
  fs::create_directory(to, from);
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const fs::path copy = to / entry.path().filename();
    entry.is_directory() ? link_tree(entry, copy) : fs::create_hard_link(entry, copy);
  }
}

// How often each other thread has gone to sleep, or nothing if one is awake.
std::optional<std::string> sleeps_of_others() {
  std::string sleeps;
  for (const fs::directory_entry& task : fs::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(gettid())) continue;
    std::ifstream status(task.path() / "status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("State:") && !line.ends_with("(sleeping)")) return std::nullopt;
      if (line.starts_with("voluntary_ctxt_switches:")) sleeps += line;
    }
  }
  return sleeps;
}

// A driver's thread may still be busy after a wait for its work has returned, and a branch would wait for it
// for ever.
void wait_for_others_to_sleep() {
  for (auto sleeps = sleeps_of_others(); !sleeps || sleeps != sleeps_of_others(); sleeps = sleeps_of_others())
    std::this_thread::yield();
}

}  // namespace

void set_working_folder(const std::string& path) { working_folder = path; }

bool branch(int& status) {
  const std::string saved = working_folder + ".saved";
  link_tree(working_folder, saved);
  std::cout.flush();
  wait_for_others_to_sleep();
  alarm(0);
  const pid_t child = _Fork();  // Unlike fork, this does not tell libcp, which would refuse to go on.
  is_branch = child == 0;
  if (!is_branch) {
    if (child < 0 || waitpid(child, &status, 0) < 0) std::abort();
    fs::remove_all(working_folder);
    fs::rename(saved, working_folder);
  }
  alarm(hang_seconds);
  return is_branch;
}

bool in_branch() { return is_branch; }

}  // namespace faults
