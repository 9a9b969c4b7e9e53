#include "frontends/cpcc/command.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>

#include "frontends/cpcc/options.hpp"
#include "frontends/cpcc/words.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"

namespace cp::cpcc {
namespace {

using enum Option::Value;

constexpr SizeLimit options_limit{16, "an options file", CP_RESULT_ERROR_INVALID_ARGUMENT};
constexpr size_t most_options_files = 1000;

const Option* option_named(std::string_view name) {
  for (const Option& option : known_options()) {
    if (std::ranges::count(option.names, name)) return &option;
  }
  return nullptr;
}

class Parser {
 public:
  explicit Parser(const Strings& words) : rest_(words.begin() + 1, words.end()) {
    command_.like_hipcc = std::filesystem::path(words[0]).filename().string().ends_with("hipcc");
  }

  Command run() {
    while (!rest_.empty()) read(take(""));
    // An option and its value may come in two: -Xcompiler -include -Xcompiler a.h
    Strings options;
    for (const std::string& value : command_.for_host_compiler) options = options + split_options(value);
    const std::string standard = command_.standard;
    const std::string level = command_.level;
    add_compiler_options(command_, options);
    // cpcc's own options win over those for the host compiler.
    if (!standard.empty()) command_.standard = standard;
    if (!level.empty()) command_.level = level;
    return command_;
  }

 private:
  std::string take(std::string_view option) {
    if (rest_.empty()) refuse("the option ", option, " lacks its value");
    std::string word = std::move(rest_.front());
    rest_.pop_front();
    return word;
  }

  void read(const std::string& word) {
    if (word.empty()) return;
    if (word.starts_with('@')) return insert_files({word.substr(1)});
    if (!word.starts_with('-')) return command_.inputs.push_back({Input::Kind::file, word});
    const size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    const auto value = [&] { return equals == word.npos ? take(name) : word.substr(equals + 1); };
    if (is_one_of(name, {"-optf", "--options-file"})) return insert_files(split_list(value()));
    if (const Option* option = option_named(as_nvcc_means_it(word, name))) {
      if (option->value == none && equals != word.npos) refuse("the option ", name, " takes no value");
      return apply(*option, name, option->value == none ? "" : value());
    }
    for (const Option& option : known_options()) {
      const std::string& start = option.names[0];
      if ((option.value == joined || option.value == joined_list) && word.starts_with(start))
        return apply(option, start, word.substr(start.size()));
    }
    if (word.starts_with("-t") && parse_number(word.substr(2))) return read("-t=" + word.substr(2));
    if (is_one_of(word, {"-Xclang", "-mllvm"})) {
      command_.host_options = command_.host_options + Strings{word, take(word)};
    } else if (is_compiler_option(word) && !is_misspelt(name)) {
      add_compiler_options(command_, {word});
    } else {
      refuse_unknown(word, name);
    }
  }

  // -O and -Werror take a value with nvcc and none with GCC, so the value tells which is meant.
  std::string as_nvcc_means_it(const std::string& word, const std::string& name) const {
    const std::string value = word != name    ? word.substr(name.size() + 1)
                              : rest_.empty() ? ""
                                              : rest_.front();
    if (name == "-O" && parse_number(value)) return "--optimize";
    const bool is_kind =
        is_one_of(value.substr(0, value.find(',')),
                  {"all-warnings", "cross-execution-space-call", "reorder", "deprecated-declarations",
                   "default-stream-launch", "missing-launch-bounds", "ext-lambda-captures-this"});
    return name == "-Werror" && is_kind ? "--Werror" : name;
  }

  void apply(const Option& option, const std::string& name, const std::string& value) {
    if (option.value != none && value.empty() && !name.starts_with("-X"))
      refuse("the option ", name, " lacks its value");
    const bool is_list = option.value == list || option.value == joined_list;
    try {
      for (const std::string& item : is_list ? split_list(value) : Strings{value})
        option.apply(command_, item);
    } catch (const Error& error) {
      fail(error.code(), "the option ", name, ": ", error.what());
    }
  }

  void insert_files(const Strings& paths) {
    Strings words;
    for (const std::string& path : paths) {
      if (++options_files_ > most_options_files) refuse("the options file ", path, " includes itself");
      const std::string text = read_file(path, options_limit);
      if (text.find('\0') != text.npos) refuse("the options file ", path, " is not text");
      words = words + split_words(without_bom(text));
    }
    rest_.insert(rest_.begin(), words.begin(), words.end());
  }

  // Some of nvcc's options begin like clang's, and none of clang's is near these.
  static bool is_misspelt(const std::string& name) {
    return name.starts_with("-fmad") || !suggestion(name, {"-maxrregcount"}).empty();
  }

  [[noreturn]] static void refuse_unknown(const std::string& word, const std::string& name) {
    Strings names{"--options-file"};
    for (const Option& option : known_options()) names = names + option.names;
    refuse("unknown option '", word, "'", suggestion(name, names));
  }

  std::deque<std::string> rest_;
  Command command_;
  size_t options_files_ = 0;
};

}  // namespace

Command parse_command(const Strings& words) { return Parser(words).run(); }

}  // namespace cp::cpcc
