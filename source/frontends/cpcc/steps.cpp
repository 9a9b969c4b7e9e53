#include "frontends/cpcc/steps.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <iostream>
#include <memory>
#include <thread>
#include <utility>

#include "frontends/cpcc/words.hpp"
#include "support/process.hpp"

namespace cp::cpcc {
namespace {

constexpr size_t most_threads = 1024;

bool contains(std::string_view line, std::string_view part) { return line.find(part) != line.npos; }

// A warning or an error, with its notes and the source that it quotes.
struct Diagnostic {
  std::string headline;
  std::string text;
};

std::vector<Diagnostic> diagnostics_in(std::string_view messages) {
  std::vector<Diagnostic> found(1);
  std::string includes;  // These lines come before the one that they belong to.
  for (const std::string_view line : split(messages, '\n')) {
    const bool is_count = !line.empty() && is_digit(line[0]) && contains(line, " generated");
    if (line.empty() || is_count) continue;
    if (line.starts_with("In file included from ")) {
      includes += cat(line, '\n');
      continue;
    }
    if (!line.starts_with(' ') && (contains(line, " warning: ") || contains(line, " error: ")))
      found.push_back({std::string(line.substr(line.starts_with("./") ? 2 : 0))});
    found.back().text += cat(std::exchange(includes, {}), line, '\n');
  }
  return found;
}

}  // namespace

Steps::Steps(const Command& command)
    : command_(command),
      threads_(std::clamp<size_t>(command.threads ? command.threads : std::thread::hardware_concurrency(), 1,
                                  most_threads)),
      free_processors_(static_cast<ptrdiff_t>(threads_)) {}

std::string Steps::temporary(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  const std::string own_folder = folder_ / cat(temporaries_++);
  std::filesystem::create_directory(own_folder);
  return cat(own_folder, '/', name);
}

void Steps::perform(const std::string& description, const std::function<void()>& work) {
  if (command_.verbose || command_.dry_run) {
    const std::scoped_lock lock(mutex_);
    std::cerr << cat("#$ ", description, '\n');
  }
  if (command_.dry_run) return;
  free_processors_.acquire();
  const std::shared_ptr<void> release(nullptr, [&](void*) { free_processors_.release(); });
  work();
}

void Steps::run(const Strings& words, const std::string& failure) {
  perform(as_typed(words), [&] {
    const ProcessResult ended = run_process(words, {"TMPDIR=" + folder_.path()});
    report(ended.output);
    if (ended.status != 0) fail(CP_RESULT_ERROR_BUILD_FAILED, failure);
  });
}

std::string Steps::result(const std::string& path) const { return command_.dry_run ? "" : read_file(path); }

void Steps::report(std::string_view messages) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [headline, text] : diagnostics_in(messages)) {
    if (printed_.insert(headline.empty() ? text : headline).second) std::cerr << text;
  }
}

void Steps::warn(const std::string& text) {
  if (!command_.quiet) report("cpcc: warning: " + text);
}

void Steps::for_each(size_t count, const std::function<void(size_t)>& work) const {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        failures[index] = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (!command_.dry_run && helpers.size() + 1 < std::min(count, threads_))
      helpers.emplace_back(take_turns);
    take_turns();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace cp::cpcc
