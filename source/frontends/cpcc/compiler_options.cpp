// Sorts GCC's and clang's options into those for the host, for both sides, and for the link.
#include <algorithm>

#include "frontends/cpcc/options.hpp"
#include "frontends/cpcc/words.hpp"

namespace cp::cpcc {
namespace {

// These change what a program means or how its types are laid out, so device code needs them too.
bool changes_the_language(std::string_view option) {
  if (!option.starts_with("-f")) return false;
  const std::string_view name =
      option.substr(0, option.find('=')).substr(option.starts_with("-fno-") ? 5 : 2);
  return is_one_of(
      name, {"signed-char",     "unsigned-char",   "short-enums",   "short-wchar",      "pack-struct",
             "char8_t",         "exceptions",      "rtti",          "ms-extensions",    "declspec",
             "operator-names",  "access-control",  "wrapv",         "strict-aliasing",  "template-depth",
             "constexpr-depth", "constexpr-steps", "bracket-depth", "macro-prefix-map", "file-prefix-map"});
}

bool is_for_the_link(std::string_view option) {
  return option.starts_with("-Wl,") || option.starts_with("-fuse-ld=") || option.starts_with("-static-") ||
         is_one_of(option, {"-rdynamic", "-pie", "-no-pie", "-s"});
}

void add_with_value(Command& command, std::string_view name, const std::string& value) {
  if (name == "-L") {
    command.library_folders.push_back(value);
  } else if (name == "-l") {
    command.inputs.push_back({Input::Kind::library, value});
  } else if (name == "-include") {
    command.source_options = command.source_options + Strings{"-include", value};
  } else {
    command.source_options.push_back(cat(name, value));
  }
}

void add_plain(Command& command, const std::string& option) {
  if (option.starts_with("-std=")) {
    command.standard = option.substr(option.find('=') + 1);
  } else if (option.starts_with("-O")) {
    command.level = option == "-O" ? "-O1" : option;
  } else if (is_one_of(option, {"-fopenmp", "-fopenmp=libomp", "-fno-openmp"})) {
    command.openmp = option != "-fno-openmp";
  } else if (option == "-shared") {
    command.shared = true;
  } else if (is_for_the_link(option)) {
    command.inputs.push_back({Input::Kind::option, option});
  } else if (changes_the_language(option)) {
    command.source_options.push_back(option);
  } else {
    command.host_options.push_back(option);
  }
  if (option.starts_with("-g") && !option.starts_with("-gno-")) command.debug = option != "-g0";
  if (option.starts_with("-fsanitize=") || option.starts_with("-fno-sanitize=")) {
    const Strings kinds = split_list(option.substr(option.find('=') + 1));
    if (std::ranges::count(kinds, "address") || std::ranges::count(kinds, "all"))
      command.address_sanitizer = option.starts_with("-fsanitize=");
  }
}

}  // namespace

bool is_compiler_option(std::string_view option) {
  return is_one_of(option.substr(0, 2), {"-W", "-f", "-m", "-O"}) || is_for_the_link(option) ||
         option.starts_with("-ggdb") || option.starts_with("-gdwarf") || option.starts_with("-Rpass") ||
         is_one_of(option, {"-g0", "-g1", "-g2", "-g3", "-gline-tables-only", "-pthread", "-pedantic",
                            "-pedantic-errors", "-pipe"});
}

void add_compiler_options(Command& command, const Strings& options) {
  static const Strings with_value{"-D",       "-U",      "-I",         "-L",      "-l",
                                  "-isystem", "-iquote", "-idirafter", "-include"};
  for (size_t at = 0; at < options.size(); ++at) {
    const std::string& option = options[at];
    const auto name =
        std::ranges::find_if(with_value, [&](const std::string& each) { return option.starts_with(each); });
    if (name == with_value.end()) {
      add_plain(command, option);
    } else if (option != *name) {
      add_with_value(command, *name, option.substr(name->size()));
    } else if (++at < options.size()) {
      add_with_value(command, *name, options[at]);
    } else {
      refuse("the option ", option, " lacks its value");
    }
  }
}

}  // namespace cp::cpcc
