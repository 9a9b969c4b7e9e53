#include "frontends/cpcc/source.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "frontends/cpcc/host_compiler.hpp"
#include "frontends/cpcc/installation.hpp"
#include "support/files.hpp"

namespace cp::cpcc {
namespace {

namespace fs = std::filesystem;

bool is_for_linker(const fs::path& path) {
  return is_one_of(path.extension().string(), {".o", ".obj", ".a", ".lib", ".lo"}) || is_shared_library(path);
}

Language language_by_name(const Command& command, const std::string& path) {
  const std::string suffix = fs::path(path).extension();
  if (suffix == ".cu") return command.like_hipcc ? Language::hip : Language::cuda;
  if (suffix == ".hip") return Language::hip;
  if (suffix == ".c") return Language::c;
  if (suffix == ".s" || suffix == ".S") return Language::assembly;
  if (is_one_of(suffix, {".cpp", ".cc", ".cxx", ".c++", ".C"}))
    return command.like_hipcc ? Language::hip : Language::cpp;
  refuse("cannot tell what ", path, " is from its name; if it is source, give its language with -x");
}

// FNV-1a.
uint64_t hash_of(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

Strings standard_option(const Command& command, Language language) {
  const bool is_cpp = language != Language::c && language != Language::assembly;
  if (command.standard.empty()) return is_cpp ? Strings{"-std=gnu++17"} : Strings{};
  // A command may have files of both languages, and then the standard is for one of them.
  const bool for_cpp = command.standard.find("++") != std::string::npos;
  return for_cpp == is_cpp ? Strings{"-std=" + command.standard} : standard_option({}, language);
}

}  // namespace

std::string Source::stem() const { return fs::path(path).stem(); }

std::optional<Source> describe_source(const Command& command, const std::string& path) {
  if (is_for_linker(path)) return std::nullopt;
  if (access(path.c_str(), R_OK) != 0) refuse("cannot read '", path, "': ", system_message(errno));
  if (!is_file(path)) refuse("'", path, "' is not a regular file");
  Source source{path, command.language ? *command.language : language_by_name(command, path)};
  source.options =
      standard_option(command, source.language) + with_vendor_headers_last(command.source_options);
  // hipcc takes every .cpp file as HIP and nvcc none, so what the file includes decides.
  if (!command.language && source.language == Language::cpp && includes_hip(source))
    source.language = Language::hip;
  source.id = hash_of(cat(fs::canonical(path).string(), '\n', command.output, '\n',
                          join(source.options, "\n"), '\n', read_file(path)));
  return source;
}

}  // namespace cp::cpcc
