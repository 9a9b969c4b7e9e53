#include "core/includes.hpp"

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <set>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"

namespace cp::core {
namespace {

using Spellings = std::initializer_list<std::string_view>;

// How far a directive is followed from its '#'. With no bound, a text full of them takes quadratic time.
constexpr size_t reach = 4096;

// The value of options[at] if it is one of `spellings`: joined, after '=', or the next option.
std::optional<std::string> value_of(const std::vector<std::string>& options, size_t at, Spellings spellings) {
  for (const std::string_view spelling : spellings) {
    if (!options[at].starts_with(spelling)) continue;
    const std::string joined = options[at].substr(spelling.size());
    if (joined.empty()) return at + 1 < options.size() ? options[at + 1] : "";
    return joined.starts_with('=') ? joined.substr(1) : joined;
  }
  return std::nullopt;
}

// Passes blanks, spliced line ends and block comments. Empty if they do not end.
std::string_view after_blanks(std::string_view text) {
  for (;;) {
    if (text.starts_with(' ') || text.starts_with('\t')) {
      text.remove_prefix(1);
    } else if (text.starts_with("\\\n") || text.starts_with("\\\r\n")) {
      text.remove_prefix(text.find('\n') + 1);
    } else if (text.starts_with("/*")) {
      text.remove_prefix(std::min(text.find("*/", 2), text.size() - 2) + 2);
    } else {
      return text;
    }
  }
}

class Scan {
 public:
  Scan(const Unit& source, const std::vector<std::string>& options) {
    read_options(options);
    for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
      const std::string value = environment(variable);
      if (value.empty()) continue;
      for (const std::string_view folder : split(value, ':'))
        folders_.emplace_back(folder.empty() ? "." : folder);
    }
    folders_.push_back(parent_folder(source.name));
    for (const std::string& name : forced_) add(name, ".");
    scan(source.name, source.code);
    while (!pending_.empty()) {
      const std::string path = std::move(pending_.back());
      pending_.pop_back();
      scan(path, result.files[path]);
    }
  }

  Includes result;

 private:
  void read_options(const std::vector<std::string>& options) {
    for (size_t at = 0; at < options.size(); ++at) {
      if (value_of(options, at,
                   {"@", "-Xclang", "-Xpreprocessor", "-Wp,", "--options-file", "-optf", "--sysroot",
                    "-isysroot", "-iprefix", "-iwithprefix", "-include-pch", "-ivfsoverlay", "-fplugin",
                    "-fpass-plugin", "-fprofile", "--config", "--use-pch", "-use-pch"}) ||
          options[at].find("__TIME") != std::string::npos ||
          options[at].find("__DATE__") != std::string::npos) {
        result.doubt = cat("the option ", options[at]);
      } else if (auto folder = value_of(
                     options, at,
                     {"-I", "--include-path", "--include-directory", "-isystem", "-iquote", "-idirafter"})) {
        folders_.push_back(*folder);
      } else if (auto file = value_of(options, at, {"-include", "--include", "--pre-include", "-imacros"})) {
        forced_.push_back(*file);
      }
    }
  }

  void add(const std::string& name, const std::string& beside) {
    if (name.starts_with('/')) return add_file(name, name);
    add_file(name, cat(beside, '/', name));
    for (const std::string& folder : folders_) add_file(name, cat(folder, '/', name));
  }

  void add_file(const std::string& name, const std::string& path) {
    if (!is_file(path)) return;
    // The real folder ends cycles such as "../a/x.h"; the file's own link is kept, since includes start
    // beside it.
    const std::filesystem::path given(path);
    std::error_code ignored;
    const std::string real =
        (std::filesystem::canonical(given.parent_path(), ignored) / given.filename()).string();
    result.spellings[name].insert(real);
    if (result.files.contains(real)) return;
    try {
      result.files.emplace(real, read_file(path, image_limit));
      pending_.push_back(real);
    } catch (const Error& error) {
      result.doubt = error.what();
    }
  }

  // `text` follows the directive or operator. Returns false if no "name" or <name> is there.
  bool add_named(std::string_view text, const std::string& path) {
    text = after_blanks(text);
    if (!text.starts_with('"') && !text.starts_with('<')) return false;
    const size_t end = text.find_first_of(text[0] == '"' ? "\"\n" : ">\n", 1);
    if (end != text.npos) add(std::string(text.substr(1, end - 1)), parent_folder(path));
    return end != text.npos;
  }

  // `before` and `after` are what is in reach of a '#'.
  void scan_directive(std::string_view before, std::string_view after, const std::string& path) {
    const std::string_view directive = after_blanks(after);
    if (after.size() == reach && directive.size() < 16) result.doubt = cat("a very long directive in ", path);
    for (const std::string_view word : {"include_next", "include", "import", "embed"}) {
      if (!directive.starts_with(word)) continue;
      // Prose in a comment may say "#include" too; a directive has no more than a block comment before it.
      before = trim(without_bom(before.substr(before.rfind('\n') + 1)));
      if (!add_named(directive.substr(word.size()), path) && (before.empty() || before.ends_with("*/")))
        result.doubt = cat("an #include of a macro in ", path);
      return;
    }
  }

  void scan(const std::string& path, std::string_view text) {
    for (const std::string_view clock : {"__DATE__", "__TIME__", "__TIMESTAMP__"}) {
      if (text.find(clock) != text.npos) result.doubt = cat(clock, " in ", path);
    }
    for (size_t at = text.find('#'); at != text.npos; at = text.find('#', at + 1)) {
      const size_t back = std::min(at, reach);
      scan_directive(text.substr(at - back, back), text.substr(at + 1, reach), path);
    }
    constexpr std::string_view probe = "__has_include";
    for (size_t at = text.find(probe); at != text.npos; at = text.find(probe, at + 1)) {
      std::string_view rest = text.substr(at + probe.size(), reach);
      rest = after_blanks(rest.starts_with("_next") ? rest.substr(5) : rest);
      if (rest.empty() || (rest.starts_with('(') && !add_named(rest.substr(1), path)))
        result.doubt = cat(probe, " of a macro in ", path);
    }
  }

  std::vector<std::string> folders_;
  std::vector<std::string> forced_;
  std::vector<std::string> pending_;
};

}  // namespace

Includes find_includes(const Unit& source, const std::vector<std::string>& options) {
  return std::move(Scan(source, options).result);
}

}  // namespace cp::core
