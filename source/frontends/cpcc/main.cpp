// cpcc builds CUDA and HIP programs for every adapter. docs/cpcc.md is its manual.
#include <unistd.h>

#include <cp/cp.hpp>
#include <csignal>
#include <filesystem>
#include <iostream>

#include "frontends/cpcc/driver.hpp"
#include "support/clang.hpp"
#include "support/files.hpp"
#include "support/signals.hpp"

namespace cp::cpcc {
namespace {

void print_version() {
  const char* version = "";
  check(cpGetVersion(&version));
  const Tool clang = find_clang();
  std::cout << "cpcc of libcp " << version << '\n'
            << clang.describe("clang", clang.version(), {{19}, {22}}) << '\n';
}

// The folders of CPATH would be searched before libcp's headers, even a toolkit's. As options they can be
// sorted.
void move_include_path_to_options(Command& command) {
  const std::string folders = environment("CPATH");
  if (folders.empty()) return;
  for (const std::string_view folder : split(folders, ':'))
    command.source_options.push_back(cat("-I", folder.empty() ? "." : folder));
  unsetenv("CPATH");
}

[[noreturn]] void execute(const std::string& program, const Strings& arguments, char** environment) {
  const Strings words = Strings{std::filesystem::absolute(program)} + arguments;
  std::vector<const char*> pointers = c_strings(words);
  pointers.push_back(nullptr);
  execve(pointers[0], const_cast<char* const*>(pointers.data()), environment);
  fail(CP_RESULT_ERROR_SYSTEM, "cannot run ", program, ": ", system_message(errno));
}

void run(const Strings& words) {
  Command command = parse_command(words);
  if (command.goal == Goal::help) return void(std::cout << usage());
  if (command.goal == Goal::version || (command.verbose && command.inputs.empty())) return print_version();

  std::vector<char*> first_environment;
  for (char** variable = environ; *variable; ++variable) first_environment.push_back(*variable);
  first_environment.push_back(nullptr);
  sigset_t first_signals;
  sigprocmask(SIG_BLOCK, nullptr, &first_signals);

  // It chooses where a program runs, and must not change what is built.
  unsetenv("CP_ADAPTER");
  move_include_path_to_options(command);
  const auto file_in = [](const std::string& folder) {
    return std::filesystem::absolute(folder.empty() ? "." : folder) / "a.out";
  };
  clean_up_on_signals({command.output, command.dependencies.file, file_in(command.output_folder),
                       file_in(command.keep_folder)});
  const std::string output = build(command);
  if (!command.run || command.dry_run) return;
  sigprocmask(SIG_SETMASK, &first_signals, nullptr);
  execute(output, command.run_arguments, first_environment.data());
}

}  // namespace
}  // namespace cp::cpcc

int main(int argc, char** argv) {
  try {
    cp::finish_if_signalled(argc, argv);
    cp::cpcc::run({argv, argv + argc});
    return std::cout.flush() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "cpcc: error: " << error.what() << '\n';
    return 1;
  }
}
