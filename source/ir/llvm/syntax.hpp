// Splits LLVM IR text into tokens, types and names. Nothing here recurses, or looks inside a quoted string.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cp::llvm {

// A value as an instruction spells it: {"ptr", "%p"}, {"i32", "4"}, {"ptr", "getelementptr (...)"}.
struct Value {
  std::string type;
  std::string text;
};

// Removes and returns the first token: a word, name or string with the parentheses that touch it, a
// bracketed group, or a punctuation mark. Empty at the end.
std::string_view take_token(std::string_view& text);

// Removes and returns the first type, and drops the flags and attributes before it. Empty if there is none.
std::string_view take_type(std::string_view& text);

// Removes and returns the first value, and drops the attributes before it.
std::string_view take_value(std::string_view& text);

Value typed_value(std::string_view text);

// The pieces between commas that no bracket encloses.
std::vector<std::string_view> split_list(std::string_view text);

// What is between the first opening bracket and the last character.
std::string_view inside(std::string_view group);

// The token that is `word` or starts with `word(`. Empty if there is none.
std::string_view find_word(std::string_view text, std::string_view word);
inline bool has_word(std::string_view text, std::string_view word) { return !find_word(text, word).empty(); }
std::string without_words(std::string_view text, const std::vector<std::string_view>& words);
// The words before a global's or function's type, without those that say who may see or replace it.
std::string without_linkage(std::string_view prefix);
// Whether an initial value leaves memory as zeros would.
bool is_zero(std::string_view value);

// The N of `align N`, or `otherwise`.
uint64_t alignment_in(std::string_view text, uint64_t otherwise);

// Removes an attachment such as ", !dbg !7" from `text`, and returns its node. Empty if there is none.
std::string detach(std::string& text, std::string_view name);

// Visits or replaces each name that starts with one of `sigils` (% @ ! #). The sigil is part of the name.
void for_each_name(std::string_view text, std::string_view sigils,
                   const std::function<void(std::string_view)>& visit);
std::string replace_names(std::string_view text, std::string_view sigils,
                          const std::function<std::string(std::string_view)>& replace);

using Renaming = std::map<std::string, std::string, std::less<>>;
std::string renamed(std::string_view text, const Renaming& renaming);

// From a name (@"a b") to its symbol (a b), and back.
std::string symbol_of(std::string_view name);
std::string name_of(char sigil, std::string_view symbol);

std::string_view without_comment(std::string_view line);

}  // namespace cp::llvm
