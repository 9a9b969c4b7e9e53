#include "build/source_tokens.hpp"

#include <algorithm>
#include <cctype>

#include "support/includes.hpp"

namespace cp::build {
namespace {

// `quote` is the position of the opening one in R"x(...)x".
size_t raw_string_length(std::string_view text, size_t quote) {
  constexpr size_t longest_delimiter = 16;
  const std::string_view start = text.substr(quote + 1, longest_delimiter + 1);
  if (start.find('(') == start.npos) return quote;
  const std::string end = cat(')', start.substr(0, start.find('(')), '"');
  const size_t at = text.find(end, quote);
  return at == text.npos ? text.size() : at + end.size();
}

// The length of the comment, literal, word or single character that `text` starts with.
size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  size_t end = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
    return end < text.size() ? end + (text[end] != '\n') : text.size();
  }
  while (in_word(text[0]) && end < text.size() &&
         (in_word(text[end]) || (is_digit(text[0]) && text[end] == '\'')))
    ++end;
  const bool raw =
      text.substr(end).starts_with('"') && is_one_of(text.substr(0, end), {"R", "LR", "uR", "UR", "u8R"});
  return raw ? raw_string_length(text, end) : end;
}

}  // namespace

bool in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || letter == '$' || letter & 0x80;
}

bool is_word(std::string_view token) { return !is_digit(token[0]) && std::ranges::all_of(token, in_word); }

size_t closing(std::span<const std::string_view> tokens, size_t open) {
  int depth = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    depth += (tokens[at] == "(") - (tokens[at] == ")");
    if (depth == 0) return at;
  }
  return tokens.size();
}

SourceTokens::SourceTokens(const Unit& source) {
  add(source.code);
  for (const auto& [path, contents] : find_includes(source.name, source.code, source.options).files)
    add(contents);
  for (size_t i = 0; i < source.options.size(); ++i) {
    if (!source.options[i].starts_with("-D")) continue;
    const bool apart = source.options[i].size() == 2 && i + 1 < source.options.size();
    std::string macro = apart ? source.options[++i] : source.options[i].substr(2);
    const size_t equals = macro.find('=');
    add("#define " + (equals == macro.npos ? macro + " 1" : macro.replace(equals, 1, " ")));
  }
}

void SourceTokens::add(std::string_view given) {
  std::string_view text = texts_.emplace_back(with_lines_joined(given) + '\n');
  Tokens& code = files.emplace_back();
  Tokens directive;
  bool starts_line = true;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if (token == "\n") {
      if (!directive.empty()) add_directive(directive);
      directive.clear();
      starts_line = true;
    }
    if (token.starts_with("//") || token.starts_with("/*") ||
        std::isspace(static_cast<unsigned char>(token[0])))
      continue;
    if (directive.empty()) code.push_back(token);
    if (!directive.empty() || (starts_line && token == "#")) directive.push_back(token);
    starts_line = false;
  }
}

void SourceTokens::add_directive(const Tokens& directive) {
  if (directive.size() < 3 || directive[1] != "define") return;
  const std::string_view name = directive[2];
  Macro macro;
  size_t body = 3;
  if (directive.size() > 3 && directive[3] == "(" && directive[3].data() == name.data() + name.size()) {
    body = std::min(closing(directive, 3) + 1, directive.size());
    macro.takes_arguments = true;
    std::copy_if(directive.begin() + 3, directive.begin() + body, std::back_inserter(macro.parameters),
                 is_word);
    macro.parameters.emplace_back("__VA_ARGS__");
  }
  macro.body.assign(directive.begin() + body, directive.end());
  macros.emplace(name, std::move(macro));
}

}  // namespace cp::build
