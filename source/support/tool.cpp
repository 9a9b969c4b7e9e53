#include "support/tool.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <optional>
#include <set>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "support/process.hpp"

namespace cp {

Strings in_folders(const Strings& folders, const Strings& names) {
  Strings paths;
  for (const std::string& folder : folders) {
    for (const std::string& name : names) paths.push_back(cat(folder, '/', name));
  }
  return paths;
}

Strings on_path(const Strings& names) {
  const Strings folders = search_path("PATH") + Strings{"/usr/local/bin", "/usr/bin"};
  Strings paths;
  for (const std::string& name : names) paths = std::move(paths) + in_folders(folders, {name});
  return paths;
}

Strings library_folders(const Strings& usual) {
  return search_path("LD_LIBRARY_PATH") + usual +
         Strings{"/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64",
                 "/usr/lib"};
}

Tool::Tool(std::string name, Strings paths, std::string advice)
    : name_(std::move(name)), searched_(std::move(paths)), advice_(std::move(advice)) {
  if (const auto path = std::ranges::find_if(searched_, is_file); path != searched_.end()) path_ = *path;
}

const std::string& Tool::path() const {
  if (found()) return path_;
  Strings folders;
  for (const std::string& path : searched_) {
    if (!std::ranges::count(folders, parent_folder(path))) folders.push_back(parent_folder(path));
  }
  fail(CP_RESULT_ERROR_UNAVAILABLE, name_, " was not found", folders.empty() ? "" : " in ", join(folders),
       "; ", advice_);
}

std::string Tool::identity() const { return (found() ? file_identity(path_) : "no " + name_) + '\n'; }

std::vector<Tool> Tool::all_found() const {
  std::vector<Tool> tools;
  std::set<std::string> seen;
  for (const std::string& path : searched_) {
    const Tool tool(name_, {path}, advice_);
    if (tool.found() && seen.insert(tool.identity()).second) tools.push_back(tool);
  }
  return tools;
}

Version Tool::version() const {
  if (access(path_.c_str(), X_OK) != 0) return {};
  const ProcessResult ended = run_process({path_, "--version"});
  // Unlike a crash, these say nothing about the program, so another copy must not be chosen in its place.
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM}) {
    if (ended.status == 128 + signal)
      fail(CP_RESULT_ERROR_SYSTEM, path_, " --version was ended by signal ", signal);
  }
  return first_version(ended.output);
}

std::string Tool::describe(std::string_view name, const Version& version, const Tested& tested) const {
  return found() ? describe_software(name, version, tested, path_) : cat(name, " is missing: ", advice_);
}

std::string Tool::describe_library(std::string_view name, const Tested& tested) const {
  return describe(name,
                  found() ? first_version(std::filesystem::canonical(path_).filename().string()) : Version(),
                  tested);
}

std::string Tool::run(const Run& run, std::string& log) const {
  std::optional<TemporaryFolder> folder;
  const std::string printed = run.outputs.empty() ? folder.emplace() / "printed" : "";
  const ProcessResult ended = run_process(Strings{path()} + run.arguments, run.variables, printed);
  std::string said;
  for (const std::string_view line : split(ended.output, '\n')) {
    if (const std::string kept = run.tidy ? run.tidy(line) : std::string(line); !kept.empty())
      said += kept + '\n';
  }
  log += said;
  // An application that ignores SIGCHLD, or reaps all children, hides the status. So a run also has to
  // leave a result.
  for (const std::string& output : run.outputs + Strings{printed}) {
    if (ended.status != 0 || !is_file(output)) continue;
    if (std::string result = read_file(output); !result.empty()) return result;
  }
  fail(run.failure, run.subject, ": ", name_,
       ended.status ? cat(" ended with status ", ended.status) : " gave no result", said.empty() ? "" : ":\n",
       trim(said));
}

}  // namespace cp
