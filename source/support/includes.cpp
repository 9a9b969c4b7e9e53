#include "support/includes.hpp"

#include <elf.h>

#include <algorithm>
#include <filesystem>

#include "support/compiler_options.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"
#include "support/line_ends.hpp"

namespace cp {
namespace {

// How far a directive is followed from its '#'. With no bound, a text full of them takes quadratic time.
constexpr size_t reach = 4096;

// The compilers' headers and libcp's include these, so a user's file of such a name is read unasked.
constexpr std::string_view standard_headers =
    "alloca.h assert.h complex.h ctype.h endian.h errno.h features.h fenv.h float.h inttypes.h libintl.h "
    "limits.h locale.h math.h pthread.h sched.h semaphore.h setjmp.h signal.h stdalign.h stdarg.h stdbool.h "
    "stddef.h stdint.h stdio.h stdlib.h string.h strings.h sys/cdefs.h sys/select.h sys/time.h sys/types.h "
    "time.h uchar.h unistd.h wchar.h wctype.h cassert cctype cerrno cfenv cfloat cinttypes climits clocale "
    "cmath csignal cstdarg cstddef cstdint cstdio cstdlib cstring ctime cwchar cwctype algorithm array "
    "atomic "
    "bit charconv chrono compare complex concepts deque exception format functional initializer_list iomanip "
    "ios iosfwd iostream istream iterator limits list locale map memory mutex new numbers numeric optional "
    "ostream random ranges ratio set span sstream stdexcept streambuf string string_view system_error tuple "
    "type_traits typeinfo unordered_map utility variant vector version";

// Those of include/cp/cuda. They come before any that a vendor has installed under the same name.
const std::vector<std::string_view>& built_in_headers() {
  static const auto& names = *new std::vector(split(CP_BUILT_IN_HEADERS, ' '));  // Code may build at exit.
  return names;
}

// Passes blanks and block comments. Empty if they do not end.
std::string_view after_blanks(std::string_view text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\f\v"), text.size()));
    if (!text.starts_with("/*")) return text;
    text.remove_prefix(std::min(text.find("*/", 2), text.size() - 2) + 2);
  }
}

// What stands before `at` on its line, as far as it is in reach.
std::string_view line_before(std::string_view text, size_t at) {
  const std::string_view near = text.substr(at - std::min(at, reach), std::min(at, reach));
  return trim(near.substr(near.rfind('\n') + 1));
}

class Scan {
 public:
  Scan(const std::string& source, std::string_view code, const std::vector<std::string>& options,
       const std::vector<std::string>& system_folders)
      : system_folders_(system_folders) {
    OptionInputs given = inputs_of(options);
    result.doubt = std::move(given.doubt);
    folders_ = std::move(given.folders);
    for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
      const std::string value = environment(variable);
      if (value.empty()) continue;
      for (const std::string_view folder : split(value, ':'))
        folders_.emplace_back(folder.empty() ? "." : folder);
      result.order.push_back(cat(variable, '=', value));
    }
    folders_.push_back(parent_folder(source));
    for (const std::string& folder : folders_) add_unasked(folder);
    for (const std::string& name : given.headers) add(name, ".");
    for (const std::string& option : options) scan_words(source, option);  // A macro's value is source too.
    scan(source, code);
    while (!pending_.empty()) {
      const std::string path = std::move(pending_.back());
      pending_.pop_back();
      scan(path, result.files[path]);
    }
  }

  Includes result;

 private:
  void add_unasked(const std::string& folder) {
    for (const auto& names : {split(standard_headers, ' '), built_in_headers()}) {
      for (const std::string_view name : names) add_file(std::string(name), cat(folder, '/', name));
    }
  }

  void add(const std::string& name, const std::string& beside) {
    if (name.starts_with('/')) return add_file(name, name);
    add_file(name, cat(beside, '/', name));
    for (const std::string& folder : folders_) add_file(name, cat(folder, '/', name));
    if (std::ranges::count(built_in_headers(), name)) return;
    for (const std::string& folder : system_folders_) add_file(name, cat(folder, '/', name));
  }

  void add_file(const std::string& name, const std::string& path) {
    std::error_code ignored;
    const std::filesystem::file_status status = std::filesystem::status(path, ignored);
    if (is_other(status) && path != "/dev/null") result.doubt = cat(path, ", which is no plain file");
    if (!is_regular_file(status)) return;
    // The real folder ends cycles such as "../a/x.h"; the file's own link is kept, since includes start
    // beside it.
    const std::filesystem::path given(path);
    const std::string real =
        (std::filesystem::canonical(given.parent_path(), ignored) / given.filename()).string();
    if (!result.files.contains(real)) {
      try {
        std::string contents = read_file(path, image_limit);
        // A program that is called `random` or `list` is no header.
        if (contents.starts_with(ELFMAG) && name.find('.') == name.npos) return;
        result.files.emplace(real, std::move(contents));
        pending_.push_back(real);
      } catch (const Error& error) {
        result.doubt = error.what();
      }
    }
    result.spellings[name].insert(real);
    result.order.push_back(real);
  }

  // `text` follows the directive or operator. Returns false if no "name" or <name> is there.
  bool add_named(std::string_view text, const std::string& path) {
    text = after_blanks(text);
    if (!text.starts_with('"') && !text.starts_with('<')) return false;
    const size_t end = text.find_first_of(text[0] == '"' ? "\"\n" : ">\n", 1);
    if (end != text.npos) add(std::string(text.substr(1, end - 1)), parent_folder(path));
    return end != text.npos;
  }

  // `at` is the position of a '#' or of its digraph, and `length` that of its spelling.
  void scan_directive(const std::string& path, std::string_view text, size_t at, size_t length) {
    const std::string_view after = text.substr(at + length, reach);
    const std::string_view directive = after_blanks(after);
    if (after.size() == reach && directive.size() < 16) result.doubt = cat("a very long directive in ", path);
    for (const std::string_view word : {"include_next", "include", "import", "embed"}) {
      if (!directive.starts_with(word)) continue;
      // Prose in a comment may say "#include" too; a directive has no more than a block comment before it.
      const std::string_view before = line_before(text, at);
      const std::string_view rest = directive.substr(word.size());
      const bool is_prose = rest.find_first_of("s'.,") == 0;  // As in "#includes" or "#include's".
      if (!add_named(rest, path) && !is_prose && (before.empty() || before.ends_with("*/")))
        result.doubt = cat("an #include of a macro in ", path);
      return;
    }
  }

  // `probe` is an operator such as __has_include, which asks whether a file exists.
  void scan_probes(const std::string& path, std::string_view text, std::string_view probe) {
    for (size_t at = text.find(probe); at != text.npos; at = text.find(probe, at + 1)) {
      std::string_view rest = text.substr(at + probe.size(), reach);
      rest = after_blanks(rest.starts_with("_next") ? rest.substr(5) : rest);
      // In a macro's value it looks beside whichever file uses the macro, and may get its name only there.
      const std::string_view before = line_before(text, at);
      const bool in_macro = before.starts_with('-') || before.find("define ") != before.npos ||
                            before.find("define\t") != before.npos;
      if (rest.empty() || (in_macro && !rest.starts_with("(<")) ||
          (rest.starts_with('(') && !add_named(rest.substr(1), path)))
        result.doubt = cat(probe, " with a macro in ", path);
    }
  }

  void scan_words(const std::string& path, std::string_view text) {
    // The clock; trigraphs, which can spell a directive; and the assembler's own ways to read a file.
    for (const std::string_view word :
         {"__DATE__", "__TIME__", "__TIMESTAMP__", "?\?=", "?\?/", ".incbin", ".include \\\""}) {
      if (text.find(word) != text.npos) result.doubt = cat(word, " in ", path);
    }
    for (const std::string_view probe : {"__has_include", "__has_embed"}) scan_probes(path, text, probe);
  }

  void scan(const std::string& path, std::string_view contents) {
    const std::string text = with_lines_joined(contents);
    scan_words(path, text);
    for (const std::string_view sign : {"#", "%:"}) {
      for (size_t at = text.find(sign); at != text.npos; at = text.find(sign, at + 1))
        scan_directive(path, text, at, sign.size());
    }
  }

  std::vector<std::string> folders_;
  const std::vector<std::string>& system_folders_;
  std::vector<std::string> pending_;
};

}  // namespace

std::string with_lines_joined(std::string_view given) {
  std::string text(without_bom(given));
  end_lines_with_lf(text);
  std::string joined;
  size_t from = 0;
  for (size_t at = text.find('\\'); at != text.npos; at = text.find('\\', at + 1)) {
    const size_t end = text.find_first_not_of(" \t\r", at + 1);
    if (end == text.npos || text[end] != '\n') continue;
    joined.append(text, from, at - from);
    from = end + 1;
  }
  return joined.append(text, from);
}

Includes find_includes(const std::string& path, std::string_view code,
                       const std::vector<std::string>& options,
                       const std::vector<std::string>& system_folders) {
  return std::move(Scan(path, code, options, system_folders).result);
}

}  // namespace cp
