// cpctl's commands, and what the command line gives each. A command that fails throws.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace cp::tools {

// Options that do not parse or do not go together.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What to build.
struct SourceOptions {
  std::vector<std::string> files;
  std::vector<std::string> defines;
  std::vector<std::string> includes;
  std::vector<std::string> options;
  std::vector<std::string> kernels;  // Those that must be in the build.
  std::vector<std::string> policies;
  std::vector<std::string> policy_files;
  bool no_cache = false;
};

// What to launch.
struct WorkloadOptions {
  SourceOptions source;
  uint32_t device = 0;
  std::string kernel;
  std::string grid = "1";
  std::string block = "1";
  std::string shared = "0";
  std::vector<std::string> arguments;
  std::vector<std::string> variables;
};

struct BuildCommand {
  SourceOptions source;
  std::vector<std::string> targets;
  std::vector<std::string> variants;
  std::string emit;
  std::string output;
  bool json = false;
};

struct RunCommand {
  WorkloadOptions workload;
  std::vector<std::string> prints;
  std::vector<std::string> saves;
  uint32_t timed_runs = 0;
};

struct TuneCommand {
  WorkloadOptions workload;
  std::vector<std::string> choices;
  std::string output;
  double min_gain_percent = 0;
  double max_seconds = 0;
  double tolerance = 0;
  bool cold = false;
  bool exhaustive = false;
  bool repeatable = false;
  bool unchecked = false;
  bool json = false;
};

struct ExecCommand {
  std::vector<std::string> policies;
  std::vector<std::string> policy_files;
  std::string report;
};

void list_devices(bool json);
void build(const BuildCommand& command);
void run(const RunCommand& command);
void tune(const TuneCommand& command);
// `program` is a command line. exec returns its exit status, or ends by the signal that ended it.
void tune_program(const TuneCommand& command, const std::vector<std::string>& program);
int exec(const ExecCommand& command, const std::vector<std::string>& program);
void show_cache(bool json);
void clear_cache();

}  // namespace cp::tools
