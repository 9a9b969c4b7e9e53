#include "build/parameter_names.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "policy/syntax/names.hpp"
#include "support/includes.hpp"
#include "support/text.hpp"

namespace cp::build {
namespace {

using Tokens = std::vector<std::string_view>;
using Names = std::vector<std::string>;

bool in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || letter & 0x80;
}

// The length of the comment, literal, word or single character that `text` starts with.
size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  size_t end = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  while (in_word(text[0]) && end < text.size() && in_word(text[end])) ++end;
  return end;
}

Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if (!token.starts_with("//") && !token.starts_with("/*") &&
        !std::isspace(static_cast<unsigned char>(token[0])))
      tokens.push_back(token);
  }
  return tokens;
}

// The position of the parenthesis that closes the one at `open`, or the end.
size_t closing(const Tokens& tokens, size_t open) {
  int depth = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    depth += (tokens[at] == "(") - (tokens[at] == ")");
    if (depth == 0) return at;
  }
  return tokens.size();
}

// In `const T* __restrict__ name[] = x`, the name is the last word before any default, if a type came first.
Names names_between(const Tokens& tokens, size_t first, size_t end) {
  Names names(1);
  int depth = 0;
  bool typed = false;
  bool in_default = false;
  for (size_t at = first; at < end; ++at) {
    const std::string_view token = tokens[at];
    depth += is_one_of(token, {"(", "<", "[", "{"}) - is_one_of(token, {")", ">", "]", "}"});
    if (depth != 0) continue;
    if (token == ",") {
      names.emplace_back();
      typed = in_default = false;
    } else if (token == "=" || in_default) {
      in_default = true;
    } else if (is_one_of(token, {"*", "&", ":", ">"})) {
      names.back().clear();
      typed = token != ":";
    } else if (in_word(token[0]) &&
               !is_one_of(token, {"const", "volatile", "struct", "typename", "__restrict__", "__restrict",
                                  "__grid_constant__", "CP_GLOBAL"})) {
      const bool built_in =
          is_one_of(token, {"int", "long", "short", "char", "double", "unsigned", "signed"});
      names.back() = typed && !built_in ? token : "";
      typed = true;
    }
  }
  return names;
}

void add_definitions(const Tokens& tokens, std::multimap<std::string_view, Names>& definitions) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (!is_one_of(tokens[at], {"__global__", "CP_KERNEL"})) continue;
    // Attributes such as __launch_bounds__(256) may come first; the parameters are the parentheses before the
    // body.
    for (++at; at < tokens.size() && !is_one_of(tokens[at], {";", "{", "#"}); ++at) {
      if (tokens[at] != "(") continue;
      const size_t open = at;
      at = closing(tokens, open);
      if (at + 1 < tokens.size() && tokens[at + 1] == "{")
        definitions.emplace(tokens[open - 1], names_between(tokens, open + 1, at));
    }
  }
}

// "gemm" of "ns::gemm<float>".
std::string bare_name(const std::string& symbol) {
  const std::string name = policy::display_name(symbol);
  const std::string plain = name.substr(0, name.find('<'));
  return plain.substr(plain.rfind(':') + 1);
}

}  // namespace

std::vector<Unit::ParameterNames> find_parameter_names(const Unit& source,
                                                       const std::vector<Signature>& kernels) {
  const Includes includes = find_includes(source.name, source.code, source.options);
  std::vector<std::string_view> texts = {source.code};
  for (const auto& [path, contents] : includes.files) texts.push_back(contents);
  std::multimap<std::string_view, Names> definitions;
  for (const std::string_view text : texts) {
    if (text.find("__global__") != text.npos || text.find("CP_KERNEL") != text.npos)
      add_definitions(tokens_of(text), definitions);
  }
  std::vector<Unit::ParameterNames> found;
  for (const auto& kernel : kernels) {
    std::set<Names> candidates;
    for (auto [at, end] = definitions.equal_range(bare_name(kernel.symbol)); at != end; ++at) {
      if (at->second.size() == kernel.parameters) candidates.insert(at->second);
    }
    if (candidates.size() == 1) found.push_back({kernel.symbol, *candidates.begin()});
  }
  return found;
}

}  // namespace cp::build
