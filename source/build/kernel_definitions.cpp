#include "build/kernel_definitions.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "build/source_tokens.hpp"

namespace cp::build {
namespace {

using Span = std::span<const std::string_view>;

bool has(Span tokens, std::string_view token) { return std::ranges::find(tokens, token) != tokens.end(); }

bool is_qualifier(std::string_view word) {
  return is_one_of(word, {"const", "volatile", "register", "struct", "class", "enum", "union", "typename",
                          "__restrict__", "__restrict", "__grid_constant__", "CP_GLOBAL"});
}

bool is_built_in_type(std::string_view word) {
  return is_one_of(word,
                   {"int", "long", "short", "char", "float", "double", "bool", "void", "unsigned", "signed"});
}

// Whether the tokens have a comma that no bracket encloses.
bool is_list(Span tokens) {
  int depth = 0;
  return std::ranges::any_of(tokens, [&](std::string_view token) {
    depth += is_one_of(token, {"(", "<", "[", "{"}) - is_one_of(token, {")", ">", "]", "}"});
    return (token == "," && depth <= 0) || token == "__VA_ARGS__";
  });
}

// What a macro may stand for, by any of its definitions.
struct Meaning {
  bool kernel = false;     // __global__, or code that has it.
  bool list = false;       // Any number of parameters.
  bool qualifiers = true;  // Only those, or nothing.
  bool word = false;       // Something that can stand where a name does.
};

class Scanner {
 public:
  explicit Scanner(const Unit& source) : source_(source) {
    learn_macros();
    for (const Tokens& file : source_.files) scan(file, {});
    for (const auto& [name, macro] : source_.macros) scan(macro.body, macro.parameters);
  }

  KernelDefinitions found;

 private:
  const Meaning& meaning(std::string_view word) const {
    static constexpr Meaning of_no_macro{.qualifiers = false};
    const auto known = meanings_.find(word);
    return known == meanings_.end() ? of_no_macro : known->second;
  }

  bool marks_kernel(std::string_view word) const {
    return word == "__global__" || word == "CP_KERNEL" || meaning(word).kernel;
  }

  // Macros that use macros are followed a few levels deep.
  void learn_macros() {
    for (int level = 0; level < 4; ++level) {
      for (const auto& [name, macro] : source_.macros) {
        Meaning& own = meanings_[name];
        own.list |= is_list(macro.body);
        own.word |= !macro.takes_arguments && (macro.body.empty() || is_word(macro.body[0]));
        for (const std::string_view token : macro.body) {
          own.kernel |= marks_kernel(token);
          own.list |= macro.body[0] == token && meaning(token).list;
          own.qualifiers &= is_qualifier(token);
        }
      }
    }
  }

  // In `const T* __restrict__ name[] = x`, the name is the word that follows the type.
  std::string name_in(Span parameter, Span macro_parameters) const {
    Tokens words;
    bool typed = false;
    int depth = 0;
    for (size_t at = 0; at < parameter.size() && (depth || parameter[at] != "="); ++at) {
      const std::string_view token = parameter[at];
      depth += is_one_of(token, {"(", "<", "[", "{"}) - is_one_of(token, {")", ">", "]", "}"});
      if (depth != 0 || is_qualifier(token) || meaning(token).qualifiers) continue;
      if (is_one_of(token, {"*", "&", ":", ">"}) || is_built_in_type(token)) {
        words.clear();
        typed = token != ":";
      } else if (is_word(token) && !is_one_of(token, {"__attribute__", "alignas", "__align__"})) {
        const bool called = at + 1 < parameter.size() && parameter[at + 1] == "(";
        if (typed && !called && !meaning(token).word && !has(macro_parameters, token)) words.push_back(token);
        typed = true;
      }
    }
    // Of several words, those in capitals are macros of headers that were not read.
    if (words.size() > 1)
      std::erase_if(words, [](std::string_view word) { return std::ranges::none_of(word, is_lower_case); });
    return words.size() == 1 ? std::string(words[0]) : "";
  }

  static bool is_lower_case(char letter) { return letter >= 'a' && letter <= 'z'; }

  void read_parameters(Span list, Span macro_parameters, KernelDefinition& kernel) const {
    if (list.empty() || (list.size() == 1 && list[0] == "void")) return;
    int depth = 0;
    size_t first = 0;
    for (size_t at = 0; at <= list.size(); ++at) {
      const std::string_view token = at < list.size() ? list[at] : ",";
      depth += is_one_of(token, {"(", "<", "[", "{"}) - is_one_of(token, {")", ">", "]", "}"});
      const bool is_pack = token == "." && at + 1 < list.size() && list[at + 1] == ".";
      kernel.open_ended = token == "#" || token == "__VA_ARGS__" || depth < 0 ||
                          (depth && at == list.size()) || (depth == 0 && (is_pack || meaning(token).list));
      if (kernel.open_ended) return;
      if (token != "," || depth) continue;
      kernel.parameters.push_back(name_in(list.subspan(first, at - first), macro_parameters));
      first = at + 1;
    }
  }

  void add_fragments(Span tokens) {
    for (const std::string_view token : tokens) {
      if (is_word(token) && !is_built_in_type(token)) found.fragments.emplace(token);
    }
  }

  // `head` goes from a mark of a kernel to the parenthesis that may open its parameters.
  std::optional<std::string> name_before(Span head, Span macro_parameters) {
    size_t end = head.size();
    if (head.back() == ">") {  // An explicit specialisation.
      for (int depth = 0; end > 1 && (depth || end == head.size()); --end)
        depth += (head[end - 1] == ">") - (head[end - 1] == "<");
    }
    const std::string_view name = head[end - 1];
    if (name == ")" || has(macro_parameters, name) ||
        (end > 2 && head[end - 2] == "#" && head[end - 3] == "#")) {
      add_fragments(head.subspan(1));
      return "";
    }
    if (meaning(name).word) {
      for (auto [at, last] = source_.macros.equal_range(name); at != last; ++at)
        add_fragments(at->second.body);
      return "";
    }
    const bool is_attribute = (name.starts_with("__") && name.ends_with("__")) ||
                              source_.macros.contains(name) ||
                              is_one_of(name, {"requires", "noexcept", "decltype", "alignas"});
    return is_word(name) && !is_attribute ? std::optional<std::string>(name) : std::nullopt;
  }

  // Reads what follows the mark of a kernel at `mark`, and returns the position of the body or of its end.
  // Branches of an #if may each have a signature, with one body after them all.
  size_t read_head(Span tokens, size_t mark, Span macro_parameters, const KernelDefinition& around) {
    std::vector<KernelDefinition> signatures;
    size_t at = mark + 1;
    for (size_t start = mark; at < tokens.size() && !is_one_of(tokens[at], {";", "{", "}"}); ++at) {
      if (marks_kernel(tokens[at])) start = at;
      if (tokens[at] != "(") continue;
      const size_t open = std::exchange(at, closing(tokens, at));
      const Span list = tokens.subspan(open + 1, at - open - 1);
      if (meaning(tokens[open - 1]).kernel) {
        add_fragments(list);
        continue;
      }
      constexpr size_t longest_head = 64;
      const size_t first = std::max(start + longest_head, open) - longest_head;
      if (auto name = name_before(tokens.subspan(first, open - first), macro_parameters)) {
        KernelDefinition& kernel = signatures.emplace_back(around);
        kernel.name = std::move(*name);
        read_parameters(list, macro_parameters, kernel);
      }
    }
    // A macro may end with the signature.
    if (at >= tokens.size() || tokens[at] == "{")
      std::ranges::move(signatures, std::back_inserter(found.all));
    return at;
  }

  // The names in `namespace a::b {`, which starts at `at`.
  Strings namespaces_at(Span tokens, size_t at) const {
    Strings names;
    for (++at; at < tokens.size() && (is_word(tokens[at]) || tokens[at] == ":") && tokens[at] != "namespace";
         ++at) {
      if (is_word(tokens[at]) && tokens[at] != "inline" && !source_.macros.contains(tokens[at]))
        names.emplace_back(tokens[at]);
    }
    return at < tokens.size() && tokens[at] == "{" ? names : Strings();
  }

  void scan(Span tokens, Span macro_parameters) {
    constexpr size_t deepest_scope = 32;
    const size_t first = found.all.size();
    KernelDefinition around;
    std::vector<size_t> scope_sizes;  // At each open brace.
    Strings opening;
    bool balanced = true;
    for (size_t at = 0; at < tokens.size(); ++at) {
      if (marks_kernel(tokens[at])) at = read_head(tokens, at, macro_parameters, around);
      if (at >= tokens.size()) break;
      const std::string_view token = tokens[at];
      if (token == "template" || is_one_of(token, {";", "{", "}"})) around.is_template = token == "template";
      if (token == "namespace") opening = namespaces_at(tokens, at);
      if (token == "{") {
        scope_sizes.push_back(around.scope.size());
        if (around.scope.size() + opening.size() <= deepest_scope) around.scope = around.scope + opening;
        opening.clear();
      } else if (token == "}" && (!balanced || scope_sizes.empty())) {
        balanced = false;
      } else if (token == "}") {
        around.scope.resize(scope_sizes.back());
        scope_sizes.pop_back();
      }
    }
    // Branches of an #if can each open a brace, and then no scope is sure.
    if (balanced && scope_sizes.empty() && macro_parameters.empty()) return;
    for (KernelDefinition& kernel : std::span(found.all).subspan(first)) kernel.scope.clear();
  }

  SourceTokens source_;
  std::map<std::string_view, Meaning> meanings_;
};

}  // namespace

KernelDefinitions find_kernel_definitions(const Unit& source) { return std::move(Scanner(source).found); }

std::string_view bare_name(std::string_view name) {
  const std::string_view plain = name.substr(0, name.find('<'));
  return trim(plain.substr(plain.rfind(':') + 1));
}

}  // namespace cp::build
