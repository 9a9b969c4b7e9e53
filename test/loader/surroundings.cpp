// Nothing is taken from the current folder, nor from the environment of a setuid program.
#include <unistd.h>

#include <filesystem>

#include "child.hpp"
#include "support/text.hpp"

namespace {

// What the probe prints.
std::string steps(Strings words, const Strings& settings, int status = 0) {
  words.insert(words.begin(), SURROUNDINGS_PROBE);
  const cp::ProcessResult child = cp::run_process(words, settings);
  INFO(child.output);
  CHECK(child.status == status);
  return '\n' + child.output;
}

}  // namespace

TEST_CASE("A library in the current folder is passed over, however the search path leads there") {
  const std::string name = "libcp_adapter_wanted.so";
  const StandIns proper({"wanted"});
  const cp::TemporaryFolder current;
  const auto [entry, inner] = GENERATE(table<std::string, std::string>(
      {{"", ""}, {".", ""}, {"lib", "lib/"}, {"", "glibc-hwcaps/x86-64-v2/"}}));
  INFO(entry << ' ' << inner);
  std::filesystem::create_directories(current / inner);
  cp::write_file(current / (inner + name), "Loading this would fail.");
  const Strings load = {"enter", current.path(), "load", name};
  steps(load, {cp::cat("LD_LIBRARY_PATH=", entry, ':', proper.path())});
  steps(load, {cp::cat("LD_LIBRARY_PATH=", proper.path(), ':', entry)});
  CHECK_THAT(steps(load, {cp::cat("LD_LIBRARY_PATH=", entry, ":/nonexistent")}, 1),
             contains("never loaded from the current folder"));
  CHECK_THAT(steps({"enter", proper.path(), "load", "./" + name}, {}, 1),
             contains("never loaded by a relative path"));
}

TEST_CASE("A compiler inherits no search path that leads to the current folder") {
  CHECK_THAT(
      steps({"child"}, {"PATH=.:/usr/bin::bin:/bin", "LD_LIBRARY_PATH=/a:", "OTHER=.:"}),
      contains("\nPATH=/usr/bin:/bin\n") && contains("\nLD_LIBRARY_PATH=/a\n") && contains("\nOTHER=.:\n"));
  CHECK_THAT(steps({"child"}, {"PATH=", "LD_LIBRARY_PATH=:"}),
             contains("\nPATH=/usr/bin:/bin\n") && !contains("\nLD_LIBRARY_PATH="));
}

TEST_CASE("No run path of libcp's own has an empty or relative entry") {
  Strings command = {READELF, "--dynamic"};
  for (const std::string& name : cp::list_folder(LIBRARY_FOLDER)) {
    if (name.starts_with("libcp_") || name == "cp-compile")
      command.push_back(cp::cat(LIBRARY_FOLDER, '/', name));
  }
  command.emplace_back(CONFORMANCE);
  if (const std::string cpctl = cp::parent_folder(CONFORMANCE) + "/cpctl"; cp::is_file(cpctl))
    command.push_back(cpctl);
  const std::string sections = cp::run_process(command).output;
  size_t entries = 0;
  for (std::string_view line : cp::split(sections, '\n')) {
    if (line.find("PATH)") == line.npos) continue;
    INFO(line);
    line = line.substr(0, line.rfind(']')).substr(line.find('[') + 1);
    for (const std::string_view entry : cp::split(line, ':')) {
      CHECK((entry.starts_with('/') || entry.starts_with("$ORIGIN")));
      ++entries;
    }
  }
  CHECK(entries > 0);
}

TEST_CASE("A setuid program ignores every variable, and passes none to a compiler") {
  if (geteuid() != 0) {
    WARN("not run: only root can take a second group id");
    return;
  }
  const Strings mistakes = {"CP_ADAPTER=misspelt", "CP_ADAPTER_PATH=relative",        "CP_LAYERS=misspelt",
                            "CP_HOST_DEVICES=0",   "CP_POLICY_FILE=/absent",          "CP_CLANG=/absent",
                            "CP_CACHE_SIZE=much",  "CCC_OVERRIDE_OPTIONS=+--misspelt"};
  for (const std::string& mistake : mistakes) steps({"build"}, {mistake}, 1);
  Strings all = mistakes;
  all.insert(all.end(), {"CP_CACHE_DIR=/chosen", "CP_LOG=misspelt"});
  CHECK(steps({"restart-setgid", "secure", "build", "child"}, all) ==
        "\nsecure 1\nbuilt on host:0, cache ''\nPATH=/usr/bin:/bin\n");
}
