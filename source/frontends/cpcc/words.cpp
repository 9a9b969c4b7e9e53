#include "frontends/cpcc/words.hpp"

#include <algorithm>
#include <cctype>

#include "frontends/cpcc/command.hpp"

namespace cp::cpcc {
namespace {

bool is_name_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

bool starts_a_macro(std::string_view text) {
  const size_t end = std::ranges::find_if_not(text, is_name_part) - text.begin();
  return end > 0 && !is_digit(text[0]) && (end == text.size() || text[end] == '=');
}

bool is_open(std::string_view text) {
  const auto count = [&](char c) { return std::ranges::count(text, c); };
  return count('"') % 2 || count('\'') % 2 || count('(') > count(')') || count('{') > count('}') ||
         count('<') > count('>');
}

// Splits a list, and joins again each item that `continues` the one before it.
template <class Continues>
Strings split_unless(std::string_view text, Continues continues) {
  Strings items;
  for (const std::string& item : split_list(text)) {
    if (!items.empty() && continues(items.back(), item)) {
      items.back() += ',' + item;
    } else {
      items.push_back(item);
    }
  }
  return items;
}

}  // namespace

Strings split_words(std::string_view text) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const char next = at + 1 < text.size() ? text[at + 1] : '\0';
    if (c == '\\' && next == '\n') {
      ++at;
      continue;
    }
    if (!quote && std::isspace(static_cast<unsigned char>(c))) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (c == '\\' && next && next != ',' && quote != '\'') {
      words.back() += text[++at];
    } else if (quote ? c == quote : c == '"' || c == '\'') {
      quote = quote ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  if (quote) refuse("a quotation mark is not closed in: ", words.back().substr(0, 80));
  return words;
}

Strings split_list(std::string_view text) {
  Strings items(1);
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) == "\\,") {
      items.back() += text[++at];
    } else if (text[at] == ',') {
      items.emplace_back();
    } else {
      items.back() += text[at];
    }
  }
  std::erase(items, "");
  return items;
}

Strings split_macros(std::string_view text) {
  return split_unless(text, [](const std::string& before, const std::string& item) {
    return is_open(before) || !starts_a_macro(item);
  });
}

Strings split_options(std::string_view text) {
  const auto continues = [](const std::string& before, const std::string& item) {
    return is_one_of(before.substr(0, before.find(',')), {"-Wl", "-Wa", "-Wp"}) ||
           (before.find('=') != before.npos && !item.starts_with('-'));
  };
  Strings options;
  for (const std::string& word : split_words(text)) options = options + split_unless(word, continues);
  return options;
}

std::string as_typed(const Strings& words) {
  const auto is_plain = [](char c) {
    return is_name_part(c) || std::string_view("-+=/.,:@").find(c) != std::string_view::npos;
  };
  Strings typed;
  for (const std::string& word : words) {
    const bool plain = !word.empty() && std::ranges::all_of(word, is_plain);
    typed.push_back(plain ? word : cat('\'', join(split(word, '\''), "'\\''"), '\''));
  }
  return join(typed, " ");
}

}  // namespace cp::cpcc
