#include "ir/ptx/lexer.hpp"

#include <algorithm>

#include <array>
#include <charconv>

namespace cp::ptx {
namespace {

constexpr auto word_characters = [] {
  std::array<bool, 256> table{};
  for (const char c : std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"))
    table[static_cast<unsigned char>(c)] = true;
  return table;
}();

bool is_word_character(char c) { return word_characters[static_cast<unsigned char>(c)]; }

}  // namespace

Lexer::Lexer(std::string_view name, std::string_view text, Range range, uint32_t line)
    : name_(name), text_(text.data()), at_(range.begin), end_(range.end), line_(line) {
  advance();
}

bool Lexer::skip_comment() {
  const char first = text_[at_];
  const char second = character(at_ + 1);
  const std::string_view text(text_, end_);
  if (first == '#' || (first == '/' && second == '/')) {
    at_ = static_cast<uint32_t>(std::min(text.find('\n', at_), text.size()));
    return true;
  }
  if (first != '/' || second != '*') return false;
  token_.line = line_;
  const size_t close = text.find("*/", at_ + 2);
  if (close == std::string_view::npos) reject("a comment is not closed");
  for (; at_ < close + 2; ++at_) line_ += text_[at_] == '\n' ? 1 : 0;
  return true;
}

void Lexer::skip_string() {
  token_.line = line_;
  for (++at_; character(at_) != '"'; ++at_) {
    if (character(at_) == '\\') ++at_;
    if (at_ >= end_ || text_[at_] == '\n') reject("a string is not closed");
  }
  ++at_;
}

void Lexer::advance() {
  while (at_ < end_) {
    const char c = text_[at_];
    // A NUL counts as a blank, since compilers hand out PTX with its terminator.
    if (c == ' ' || (c >= '\t' && c <= '\r') || c == '\0') {
      line_ += c == '\n' ? 1 : 0;
      ++at_;
    } else if ((c != '/' && c != '#') || !skip_comment()) {
      break;
    }
  }
  const uint32_t begin = at_;
  const char first = character(at_);
  const auto skip_word = [&] {
    for (++at_; at_ < end_ && is_word_character(text_[at_]);) ++at_;
  };
  token_.line = line_;
  if (at_ >= end_) {
    token_.kind = Token::Kind::end;
  } else if (is_word_character(first) || first == '%') {
    token_.kind = first >= '0' && first <= '9' ? Token::Kind::number : Token::Kind::word;
    skip_word();
    if (token_.kind == Token::Kind::number && character(at_) == '.') skip_word();
  } else if (first == '.' && is_word_character(character(at_ + 1))) {
    token_.kind = Token::Kind::directive;
    for (skip_word(); character(at_) == ':' && character(at_ + 1) == ':'; skip_word()) ++at_;
  } else if (first == '"') {
    token_.kind = Token::Kind::string;
    skip_string();
  } else if (first > ' ' && first < '\x7f') {
    token_.kind = Token::Kind::punctuation;
    ++at_;
  } else {
    reject("this is not PTX text: it holds the byte ", hex(static_cast<unsigned char>(first)));
  }
  token_.range = {begin, at_};
  token_.text = {text_ + begin, at_ - begin};
}

Token Lexer::take() {
  const Token token = token_;
  taken_end_ = token.range.end;
  advance();
  return token;
}

bool Lexer::accept(char c) {
  if (!token_.is(c)) return false;
  take();
  return true;
}

void Lexer::unexpected(std::string_view wanted) const {
  constexpr size_t most_quoted = 60;
  if (at(Token::Kind::end)) reject("expected ", wanted, ", but the text ends");
  reject("expected ", wanted, ", but found '", token_.text.substr(0, most_quoted), "'");
}

void Lexer::expect(char c) {
  if (!accept(c)) unexpected(cat('\'', c, '\''));
}

Token Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) unexpected(what);
  return take();
}

uint64_t Lexer::expect_count(std::string_view what) {
  const auto value = integer_value(token_.text);
  if (!value) unexpected(what);
  take();
  return *value;
}

void Lexer::skip_past(char c) {
  while (!token_.is(c) && !at(Token::Kind::end)) take();
  expect(c);
}

void Lexer::skip_block() {
  if (!token_.is('{')) unexpected("'{'");
  const uint32_t opened = line_;
  for (size_t depth = 1; depth > 0;) {
    if (at_ >= end_) {
      token_.line = line_;
      reject("the text ends inside the block that opens on line ", opened);
    }
    const char c = text_[at_];
    if (c == '"') {
      skip_string();
    } else if ((c != '/' && c != '#') || !skip_comment()) {
      depth += (c == '{' ? 1 : 0) - (c == '}' ? 1 : 0);
      line_ += c == '\n' ? 1 : 0;
      ++at_;
    }
  }
  taken_end_ = at_;
  advance();
}

std::optional<uint64_t> integer_value(std::string_view literal) {
  if (literal.ends_with('U')) literal.remove_suffix(1);
  int base = 10;
  if (literal.size() > 1 && literal[0] == '0') {
    const char mark = static_cast<char>(literal[1] | 0x20);
    base = mark == 'x' ? 16 : mark == 'b' ? 2 : 8;
    literal.remove_prefix(base == 8 ? 1 : 2);
  }
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(literal.data(), literal.data() + literal.size(), value, base);
  if (error != std::errc() || end != literal.data() + literal.size()) return std::nullopt;
  return value;
}

std::string spliced(std::string_view text, Range range, std::vector<Splice> splices) {
  const auto position = [](const Splice& splice) { return std::pair(splice.range.begin, splice.range.end); };
  if (!std::ranges::is_sorted(splices, {}, position)) std::ranges::stable_sort(splices, {}, position);
  size_t size = range.end - range.begin;
  for (const Splice& splice : splices) size += splice.text.size() - (splice.range.end - splice.range.begin);
  std::string result;
  result.reserve(size);
  for (const Splice& splice : splices) {
    result.append(Range{range.begin, splice.range.begin}.in(text)).append(splice.text);
    const auto lost = std::ranges::count(splice.range.in(text), '\n') - std::ranges::count(splice.text, '\n');
    if (lost > 0) result.append(lost, '\n');
    range.begin = splice.range.end;
  }
  result.append(range.in(text));
  return result;
}

}  // namespace cp::ptx
