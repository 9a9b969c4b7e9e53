// A wrapper of NVIDIA's ptxas, which it runs. It attaches the input to the cubin.
#include <cstdio>

#include "attached_ptx.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

int main(int argc, char** argv) try {
  std::vector<std::string> command(argv, argv + argc);
  command[0] = REAL_PTXAS;
  const cp::ProcessResult result = cp::run_process(command);
  std::fputs(result.output.c_str(), stderr);
  std::string input;
  std::string output;
  for (size_t i = 1; i < command.size(); ++i) {
    if (command[i].ends_with(".ptx")) input = command[i];
    if (command[i - 1] == "-o") output = command[i];
  }
  if (result.status != 0 || !cp::is_file(output)) return result.status;
  std::string cubin = cp::read_file(output);
  stand_in::attach_ptx(cubin, cp::read_file(input));
  cp::write_file(output, cubin);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "the wrapper of ptxas: %s\n", error.what());
  return 1;
}
