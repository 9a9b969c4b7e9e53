// Runs the steps of a build side by side, and prints what they say.
#pragma once

#include <functional>
#include <mutex>
#include <semaphore>
#include <set>

#include "frontends/cpcc/command.hpp"
#include "support/files.hpp"

namespace cp::cpcc {

// One run of cpcc. Any thread may use it.
class Steps {
 public:
  explicit Steps(const Command& command);

  // A path for a new temporary file, which ends with this object.
  std::string temporary(std::string_view name);
  const std::string& temporary_folder() const { return folder_.path(); }

  // Does `work` once a processor is free. -v prints `description` first, and --dryrun does only that.
  void perform(const std::string& description, const std::function<void()>& work);

  // Runs a program and prints its messages. If it fails, so does this, with `failure`.
  void run(const Strings& words, const std::string& failure);

  // What a step wrote. Under --dryrun that is nothing.
  std::string result(const std::string& path) const;

  // Prints a compiler's messages. Every pass over a file finds much the same, so each is printed only once.
  void report(std::string_view messages);
  void warn(const std::string& text);

  // Calls work(0) to work(count - 1) on several threads, and then throws the first failure.
  void for_each(size_t count, const std::function<void(size_t)>& work) const;

 private:
  const Command& command_;
  TemporaryFolder folder_;
  size_t threads_;
  std::counting_semaphore<> free_processors_;
  std::mutex mutex_;
  size_t temporaries_ = 0;
  std::set<std::string> printed_;
};

}  // namespace cp::cpcc
