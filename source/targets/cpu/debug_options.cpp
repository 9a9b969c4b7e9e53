#include "targets/cpu/debug_options.hpp"

#include "support/error.hpp"

namespace cp::cpu {
namespace {

enum class Detail { none, lines, all };

Detail detail_of(std::string_view option) {
  if (is_one_of(option, {"-g0", "-ggdb0"})) return Detail::none;
  if (is_one_of(option, {"-g1", "-ggdb1", "-gline-tables-only", "-gmlt"})) return Detail::lines;
  if (is_one_of(option, {"-g", "-g2", "-g3", "-ggdb", "-ggdb2", "-ggdb3", "-gdwarf", "-gdwarf-4"}))
    return Detail::all;
  fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option,
       ": for debug information the host takes -g, -g0 to -g3, -G and -lineinfo");
}

}  // namespace

DebugOptions::DebugOptions(const Strings& options) {
  Detail detail = Detail::none;
  bool optimised = false;
  for (const std::string& option : options) {
    Strings* list = &for_source;
    if (is_one_of(option, {"-G", "--device-debug"})) {
      variables = true;
    } else if (is_one_of(option, {"-lineinfo", "--generate-line-info"})) {
      lines = true;
    } else if (option.starts_with("-g")) {
      detail = detail_of(option);
    } else if (is_one_of(option, {"-fsanitize=address", "-fno-sanitize=address", "-fno-sanitize=all"})) {
      sanitize = option == "-fsanitize=address";
      list = &for_generator;
    } else if (option.starts_with("-fsanitize")) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option, ": host kernels take only -fsanitize=address");
    } else {
      if (option.starts_with("-O")) optimised = !is_one_of(option, {"-O0", "-Og"});
      list = &others;
    }
    list->push_back(option);
  }
  variables |= detail == Detail::all && !optimised;
  lines |= detail != Detail::none || fibers();
}

Strings DebugOptions::for_clang() const {
  if (!lines) return {};
  // Version 5 wants a checksum for every file or for none, and a file that #line names has none.
  return {"-Xclang", variables ? "-debug-info-kind=standalone" : "-debug-info-kind=line-tables-only",
          "-Xclang", "-dwarf-version=4"};
}

}  // namespace cp::cpu
