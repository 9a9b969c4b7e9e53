#include "frontends/cpcc/dependencies.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "support/files.hpp"
#include "support/includes.hpp"

namespace cp::cpcc {
namespace {

constexpr std::string_view placeholder = "output";

std::string for_make(std::string_view path) {
  std::string text;
  for (const char c : path) text += c == '$' ? "$$" : c == ' ' || c == '#' ? cat('\\', c) : cat(c);
  return text;
}

// The files after the colon of a rule, with their escapes removed.
Strings prerequisites(std::string_view rule) {
  Strings paths(1);
  for (size_t at = std::min(placeholder.size() + 1, rule.size()); at < rule.size(); ++at) {
    if (is_one_of(rule.substr(at, 2), {"\\ ", "\\#", "$$"})) {
      paths.back() += rule[++at];
    } else if (rule[at] == ' ' || rule[at] == '\n' || rule.substr(at, 2) == "\\\n") {
      paths.emplace_back();
    } else {
      paths.back() += rule[at];
    }
  }
  return paths;
}

// Conditions are ignored here, so this has the headers under `#ifdef __CUDA_ARCH__` too.
Strings reachable_headers(const Source& source) {
  Strings options = source.options;
  std::erase_if(options, [](const std::string& option) {
    return option.starts_with("-isystem") || option.starts_with("-idirafter");
  });
  Strings paths;
  for (const auto& [path, contents] : find_includes(source.path, read_file(source.path), options).files)
    paths.push_back(path);
  return paths;
}

}  // namespace

Strings listing_options(const Command& command, bool while_compiling, const std::string& listing) {
  return {cat(command.dependencies.with_system_headers ? "-M" : "-MM", while_compiling ? "D" : ""), "-MT",
          std::string(placeholder), "-MF", listing};
}

std::string dependency_rule(const Command& command, const Source& source, const std::string& output,
                            std::string_view listed, std::string_view temporary_folder) {
  const Dependencies& wanted = command.dependencies;
  std::string rule = cat(wanted.targets.empty() ? for_make(output) : join(wanted.targets, " "), ':');
  std::string phony;
  std::set<std::filesystem::path> seen;
  const Strings more = has_device_code(source.language) ? reachable_headers(source) : Strings();
  for (const std::string& path : Strings{source.path} + prerequisites(listed) + more) {
    if (!is_file(path) || path.starts_with(temporary_folder) ||
        !seen.insert(std::filesystem::canonical(path)).second)
      continue;
    rule += cat(seen.size() > 1 ? " \\\n  " : " ", for_make(path));
    if (wanted.phony_targets && seen.size() > 1) phony += cat('\n', for_make(path), ":\n");
  }
  return cat(rule, '\n', phony);
}

}  // namespace cp::cpcc
