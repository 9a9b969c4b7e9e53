// See protocol.hpp.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "support/error.hpp"
#include "targets/amd/helper/commands.hpp"

int main(int count, char** given) {
  using namespace cp;
  using namespace cp::compile;
  const std::map<std::string_view, Strings (*)(const Request&)> commands{
      {"hip-translate", hip_translate},         {"hip-probe", hip_probe},
      {"amd-add-libraries", amd_add_libraries}, {"amd-optimise", amd_optimise},
      {"amd-generate", amd_generate},           {"amd-generate-traced", amd_generate_traced},
      {"amd-disassemble", amd_disassemble}};
  const Strings words(given, given + count);
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() || dashes - words.begin() < 5 || !commands.contains(words[1])) {
    std::fputs("cp-compile is run by libcp's adapters; use cpctl build\n", stderr);
    return 2;
  }
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const std::string& folder = words[3];
  std::string result = cat(CP_RESULT_SUCCESS);
  try {
    const Request request{words[1],
                          words[2],
                          {words.begin() + 4, dashes},
                          {dashes + 1, words.end()},
                          read_numbered(folder + "/input")};
    write_numbered(folder + "/output", commands.at(request.command)(request));
  } catch (...) {
    report_exception([&](cp_result_t code, const char* message) {
      result = cat(code, ' ', message);
      return code;
    });
  }
  write_file(folder + "/result", result);
  // A compiler's objects and static destructors are left to the end of the process.
  std::fflush(nullptr);
  _exit(0);
}
