// PTX's tokens. An instruction's name and each of its qualifiers are tokens of their own.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "support/error.hpp"

namespace cp::ptx {

// Bytes [begin, end) of a module's text.
struct Range {
  uint32_t begin = 0;
  uint32_t end = 0;

  std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
};

// New text for a range.
struct Splice {
  Range range;
  std::string text;
};

// Applies the splices, which must not overlap, to `range` of `text`. What follows one keeps its line number.
std::string spliced(std::string_view text, Range range, std::vector<Splice> splices);

struct Token {
  enum class Kind : uint8_t { end, word, number, directive, string, punctuation };
  Kind kind = Kind::end;
  uint32_t line = 0;
  Range range;
  std::string_view text;

  bool is(char c) const { return kind == Kind::punctuation && text[0] == c; }
};

class Lexer {
 public:
  // Reads `range` of `text`, which starts on `line`. `name` is for messages.
  Lexer(std::string_view name, std::string_view text, Range range, uint32_t line = 1);

  const Token& peek() const { return token_; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }
  // Where the last token taken ends.
  uint32_t taken_end() const { return taken_end_; }

  Token take();
  bool accept(char c);
  void expect(char c);
  Token expect(Token::Kind kind, std::string_view what);
  uint64_t expect_count(std::string_view what);
  // Takes everything up to the next `c`, and that too.
  void skip_past(char c);
  // At a '{': takes everything up to its '}', without making tokens.
  void skip_block();

  template <class... Parts>
  [[noreturn]] void reject(const Parts&... parts) const {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name_, ':', token_.line, ": ", parts...);
  }
  [[noreturn]] void unexpected(std::string_view wanted) const;

 private:
  char character(uint32_t at) const { return at < end_ ? text_[at] : '\0'; }
  bool skip_comment();
  void skip_string();
  void advance();

  std::string_view name_;
  const char* text_;
  uint32_t at_;
  uint32_t end_;
  uint32_t line_;
  uint32_t taken_end_ = 0;
  Token token_;
};

// The value of an integer literal in any base; empty for a floating-point one.
std::optional<uint64_t> integer_value(std::string_view literal);

}  // namespace cp::ptx
