#include "ir/llvm/syntax.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "support/text.hpp"

namespace cp::llvm {
namespace {

bool is_name_character(char c) {
  return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '.' || c == '_' || c == '$' || c == '-';
}
bool opens(char c) { return c == '(' || c == '[' || c == '{' || c == '<'; }
bool closes(char c) { return c == ')' || c == ']' || c == '}' || c == '>'; }

// Each skip_ function takes the position where a thing starts, and returns the position after it.
size_t skip_string(std::string_view text, size_t at) {
  const size_t end = text.find('"', at + 1);
  return end == std::string_view::npos ? text.size() : end + 1;
}

size_t skip_group(std::string_view text, size_t at) {
  size_t depth = 0;
  while (at < text.size()) {
    if (text[at] == '"') {
      at = skip_string(text, at);
      continue;
    }
    const char c = text[at++];
    if (opens(c)) ++depth;
    if (closes(c) && --depth == 0) break;
  }
  return at;
}

size_t skip_name(std::string_view text, size_t at) {
  ++at;
  if (at < text.size() && text[at] == '"') return skip_string(text, at);
  while (at < text.size() && is_name_character(text[at])) ++at;
  return at;
}

bool is_type(std::string_view token) {
  if (token[0] == 'i' && token.size() > 1) return std::all_of(token.begin() + 1, token.end(), is_digit);
  return token[0] == '%' || (opens(token[0]) && token[0] != '(') || token.starts_with("target(") ||
         is_one_of(token, {"void", "ptr", "half", "bfloat", "float", "double", "fp128", "label", "x86_fp80",
                           "token", "metadata", "x86_amx", "ppc_fp128"});
}

std::string_view between(std::string_view first, std::string_view rest) {
  return {first.begin(), rest.begin()};
}

bool is_word(std::string_view token, std::string_view word) {
  return token.starts_with(word) && (token.size() == word.size() || token[word.size()] == '(');
}

}  // namespace

std::string_view take_token(std::string_view& text) {
  while (!text.empty() && (text[0] == ' ' || text[0] == '\t' || text[0] == '\n')) text.remove_prefix(1);
  if (text.empty()) return text;
  size_t end = 1;
  if (opens(text[0])) {
    end = skip_group(text, 0);
  } else if (text[0] == '"') {
    end = skip_string(text, 0);
  } else if (text[0] == '%' || text[0] == '@') {
    end = skip_name(text, 0);
  } else if (is_name_character(text[0]) || text[0] == '!' || text[0] == '#') {
    while (end < text.size() && (is_name_character(text[end]) || text[end] == '+')) ++end;
    if (end < text.size() && text[end] == '"') end = skip_string(text, end);
    if (end < text.size() && (text[end] == '(' || (text[0] == '!' && text[end] == '{'))) {
      end = skip_group(text, end);
    }
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(end);
  return token;
}

std::string_view take_type(std::string_view& text) {
  for (auto token = take_token(text); !token.empty(); token = take_token(text)) {
    if (!is_type(token)) continue;
    if (token == "ptr" && text.starts_with(" addrspace(")) take_token(text);
    return between(token, text);
  }
  return {};
}

std::string_view take_value(std::string_view& text) {
  static const auto& expressions =
      *new std::set<std::string_view>{"getelementptr", "bitcast",      "addrspacecast", "ptrtoint",
                                      "ptrtoaddr",     "inttoptr",     "trunc",         "add",
                                      "sub",           "mul",          "shl",           "xor",
                                      "icmp",          "fcmp",         "splat",         "extractelement",
                                      "insertelement", "shufflevector"};
  for (auto token = take_token(text); !token.empty(); token = take_token(text)) {
    if (token == "align") {
      take_token(text);
    } else if (expressions.contains(token)) {
      for (auto part = token; !part.empty() && part[0] != '(';) part = take_token(text);
      return between(token, text);
    } else if (token[0] < 'a' || token[0] > 'z' ||
               is_one_of(token, {"null", "undef", "poison", "true", "false", "none", "zeroinitializer"}) ||
               token.starts_with("c\"") || token.starts_with("blockaddress(")) {
      return token;
    }
  }
  return {};
}

Value typed_value(std::string_view text) {
  const std::string_view type = take_type(text);
  return {std::string(type), std::string(take_value(text))};
}

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> pieces;
  size_t start = 0;
  for (size_t at = 0; at < text.size();) {
    if (text[at] == '"') {
      at = skip_string(text, at);
    } else if (opens(text[at])) {
      at = skip_group(text, at);
    } else if (text[at++] == ',') {
      pieces.push_back(trim(text.substr(start, at - 1 - start)));
      start = at;
    }
  }
  if (const auto last = trim(text.substr(start)); !last.empty()) pieces.push_back(last);
  return pieces;
}

std::string_view inside(std::string_view group) {
  const size_t open = group.find_first_of("([{<");
  if (open == std::string_view::npos || open + 2 > group.size()) return {};
  return trim(group.substr(open + 1, group.size() - open - 2));
}

std::string_view find_word(std::string_view text, std::string_view word) {
  for (auto token = take_token(text); !token.empty(); token = take_token(text)) {
    if (is_word(token, word)) return token;
  }
  return {};
}

std::string without_words(std::string_view text, const std::vector<std::string_view>& words) {
  std::string kept;
  while (!text.empty()) {
    const std::string_view before = text;
    const std::string_view token = take_token(text);
    if (std::ranges::none_of(words, [&](auto word) { return is_word(token, word); })) {
      kept += between(before, text);
    } else if (text.starts_with("=\"")) {
      text.remove_prefix(skip_string(text, 1));
    }
  }
  return std::string(trim(kept));
}

uint64_t alignment_in(std::string_view text, uint64_t otherwise) {
  for (auto token = take_token(text); !token.empty(); token = take_token(text)) {
    if (token == "align") return std::max<uint64_t>(1, parse_number(take_token(text)).value_or(otherwise));
  }
  return otherwise;
}

std::string detach(std::string& text, std::string_view name) {
  if (text.find(name) == std::string::npos) return {};
  std::string_view rest = text;
  size_t start = 0;  // The end of what comes before the attachment and its comma.
  for (auto token = take_token(rest); !token.empty(); token = take_token(rest)) {
    if (token == name) {
      std::string node(take_token(rest));
      text.erase(start, text.size() - rest.size() - start);
      return node;
    }
    if (token != ",") start = text.size() - rest.size();
  }
  return {};
}

void for_each_name(std::string_view text, std::string_view sigils,
                   const std::function<void(std::string_view)>& visit) {
  for (size_t at = 0; at < text.size();) {
    if (text[at] == '"') {
      at = skip_string(text, at);
    } else if (sigils.find(text[at]) != std::string_view::npos) {
      const size_t end = skip_name(text, at);
      visit(text.substr(at, end - at));
      at = end;
    } else {
      ++at;
    }
  }
}

std::string replace_names(std::string_view text, std::string_view sigils,
                          const std::function<std::string(std::string_view)>& replace) {
  std::string result;
  size_t copied = 0;
  for_each_name(text, sigils, [&](std::string_view name) {
    const auto at = static_cast<size_t>(name.data() - text.data());
    result += text.substr(copied, at - copied);
    result += replace(name);
    copied = at + name.size();
  });
  result += text.substr(copied);
  return result;
}

std::string renamed(std::string_view text, const Renaming& renaming) {
  return replace_names(text, "%@!#", [&](std::string_view name) {
    const auto found = renaming.find(name);
    return found == renaming.end() ? std::string(name) : found->second;
  });
}

std::string symbol_of(std::string_view name) {
  if (name.size() < 3 || name[1] != '"') return std::string(name.substr(name.empty() ? 0 : 1));
  std::string symbol;
  for (size_t at = 2; at + 1 < name.size(); ++at) {
    unsigned byte = static_cast<unsigned char>(name[at]);
    if (byte == '\\' && name[at + 1] == '\\') {
      ++at;
    } else if (byte == '\\' && at + 3 < name.size()) {
      std::from_chars(&name[at + 1], &name[at + 3], byte, 16);
      at += 2;
    }
    symbol += static_cast<char>(byte);
  }
  return symbol;
}

std::string name_of(char sigil, std::string_view symbol) {
  // LLVM reads a bare $ but prints it quoted, and a name is compared by its spelling.
  const auto plain = [](char c) { return is_name_character(c) && c != '$'; };
  if (!symbol.empty() && !is_digit(symbol[0]) && std::ranges::all_of(symbol, plain))
    return cat(sigil, symbol);
  std::string name = cat(sigil, '"');
  for (const char c : symbol) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte > '~' || c == '"' || c == '\\') {
      name += cat('\\', "0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16]);
    } else {
      name += c;
    }
  }
  return name + '"';
}

std::string_view without_comment(std::string_view line) {
  size_t at = 0;
  while (at < line.size() && line[at] != ';') at = line[at] == '"' ? skip_string(line, at) : at + 1;
  return trim(line.substr(0, at));
}

std::string without_linkage(std::string_view prefix) {
  return without_words(prefix,
                       {"internal", "private", "weak", "weak_odr", "linkonce", "linkonce_odr", "common",
                        "available_externally", "external", "extern_weak", "dso_local", "hidden", "protected",
                        "unnamed_addr", "local_unnamed_addr", "externally_initialized"});
}

bool is_zero(std::string_view value) {
  return is_one_of(value, {"zeroinitializer", "0", "0.000000e+00", "null", "false", "undef", "poison"});
}

}  // namespace cp::llvm
