// What a command line asks of cpcc.
#pragma once

#include <optional>

#include "support/error.hpp"

namespace cp::cpcc {

// The last step to do. Its result is the output.
enum class Goal {
  link,
  archive,
  device_link,
  object,
  ptx,
  cubin,
  bundle,
  preprocess,
  dependencies,
  version,
  help,
};

enum class Language { c, cpp, assembly, cuda, hip };

inline bool has_device_code(Language language) {
  return language == Language::cuda || language == Language::hip;
}

// A word for the linker, whose place among the others matters.
struct Input {
  enum class Kind { file, library, option };
  Kind kind = Kind::file;
  std::string text;  // A path, the name after -l, or an option as a compiler's driver takes it.
};

// -M and its relatives.
struct Dependencies {
  bool while_compiling = false;
  bool with_system_headers = true;
  bool phony_targets = false;
  std::string file;
  Strings targets;
};

struct Command {
  Goal goal = Goal::link;
  std::vector<Input> inputs;
  std::string output;
  std::string output_folder;
  std::optional<Language> language;  // -x
  bool like_hipcc = false;           // The program's name or an option shows that this was written for hipcc.
  bool relocatable = false;
  bool links_device_code = true;
  bool shared = false;
  bool openmp = false;
  bool with_runtime = true;
  bool per_thread_stream = false;
  Dependencies dependencies;

  Strings targets;        // --target
  Strings architectures;  // -arch, -gencode and --offload-arch
  Strings policies;
  Strings policy_files;

  std::string standard;
  std::string level;  // Such as -O2.
  bool debug = false;
  bool device_debug = false;
  bool address_sanitizer = false;

  Strings
      for_host_compiler;   // The values of -Xcompiler, until parse_command sorts them into the lists below.
  Strings source_options;  // For host code and device code, so that both see the same program.
  Strings host_options;    // For compiling host code, and for the link.
  Strings device_options;  // For every target.
  Strings nvidia_options;
  Strings amd_options;
  Strings library_folders;
  Strings archive_options;
  std::string host_compiler;
  std::string archiver;

  bool quiet = false;
  bool verbose = false;
  bool dry_run = false;
  bool keep = false;
  std::string keep_folder;
  bool run = false;
  Strings run_arguments;
  size_t threads = 0;  // Zero is one for each processor.
};

// `words` begins with the program's name.
Command parse_command(const Strings& words);

// The text of --help.
std::string usage();

// Fails because of something on the command line.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT, parts...);
}

}  // namespace cp::cpcc
