#include "targets/clang/inline_ptx.hpp"

#include <algorithm>
#include <cctype>
#include <regex>

#include "ir/llvm/metadata.hpp"
#include "policy/syntax/names.hpp"
#include "support/error.hpp"

namespace cp::clang {
namespace {

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// Splits preprocessed C++ into words, literals and single marks, and follows its line markers.
class Tokens {
 public:
  explicit Tokens(std::string_view source) : rest_(source) {}

  // Empty at the end.
  std::string_view next() {
    while (!rest_.empty() && (rest_[0] == '#' || std::isspace(static_cast<unsigned char>(rest_[0])))) {
      if (rest_[0] == '#') {
        read_directive(take(rest_.find('\n')));
      } else {
        take(1);
      }
    }
    if (rest_.empty()) return {};
    if (rest_[0] == '"' || rest_[0] == '\'') return take(literal_size());
    size_t size = 0;
    while (size < rest_.size() && (is_in_word(rest_[size]) || (rest_[size] == '\'' && is_digit(rest_[0]))))
      ++size;
    const bool raw = rest_.substr(0, size + 1).ends_with("R\"");
    if (!raw) return take(std::max<size_t>(size, 1));
    const std::string end = cat(')', rest_.substr(size + 1, rest_.find('(') - size - 1), '"');
    return take(std::min(rest_.find(end), rest_.size()) + end.size());
  }

  // Of the last token.
  std::string place() const { return cat(file_, ':', line_); }

 private:
  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    line_ += std::ranges::count(taken, '\n');
    return taken;
  }

  size_t literal_size() const {
    size_t at = 1;
    while (at < rest_.size() && rest_[at] != rest_[0] && rest_[at] != '\n') at += rest_[at] == '\\' ? 2 : 1;
    return at + 1;
  }

  // `# 12 "file"` says where the next line is from.
  void read_directive(std::string_view directive) {
    const size_t name = directive.find(" \"");
    const auto number = name == directive.npos ? std::nullopt : parse_number(trim(directive.substr(1, name)));
    if (!number) return;
    line_ = *number - 1;
    file_ = directive.substr(name + 2, directive.rfind('"') - name - 2);
  }

  std::string_view rest_;
  std::string_view file_;
  uint64_t line_ = 1;
};

// Every instruction of PTX has a semicolon. Where AMD's assembly has one, it starts a comment.
bool is_ptx(const std::string& text) {
  static const std::regex not_ptx(R"(^\s*(;|(s|v|ds|flat|global|buffer|scratch)_))");
  return text.find(';') != text.npos && !std::regex_search(text.substr(0, 80), not_ptx);
}

// The text on one line, without the escapes of white space and without what a C++ string could not hold.
std::string shown(std::string text) {
  static const std::regex gaps(R"((\\.|["\s])+)");
  constexpr size_t longest = 200;
  if (text.size() > longest) text = text.substr(0, longest) + " ...";
  return std::string(trim(std::regex_replace(text, gaps, " ")));
}

struct Statement {
  std::string place;
  std::string_view whole;  // From the keyword to the closing bracket.
  std::vector<std::string_view> literals;
  bool has_operands = false;
};

std::vector<Statement> asm_statements(std::string_view source) {
  std::vector<Statement> statements;
  Tokens tokens(source);
  for (std::string_view keyword = tokens.next(); !keyword.empty(); keyword = tokens.next()) {
    if (!is_one_of(keyword, {"asm", "__asm", "__asm__"})) continue;
    Statement statement{.place = tokens.place()};
    std::string_view token = tokens.next();
    while (!token.empty() && is_in_word(token[0])) token = tokens.next();  // volatile
    if (token != "(") continue;
    for (token = tokens.next(); token.size() > 1 && token.ends_with('"'); token = tokens.next())
      statement.literals.push_back(token);
    statement.has_operands = token == ":";
    for (int depth = 1; !token.empty(); token = tokens.next()) {
      depth += (token == "(") - (token == ")");
      if (depth == 0) break;
    }
    if (token.empty()) break;
    statement.whole = {keyword.begin(), token.end()};
    statements.push_back(std::move(statement));
  }
  return statements;
}

std::string with_escaped_registers(std::string_view source) {
  std::string mended;
  const char* copied = source.begin();
  for (const Statement& statement : asm_statements(source)) {
    if (!statement.has_operands) continue;  // Clang takes its text as it is.
    for (const std::string_view literal : statement.literals) {
      for (size_t at = literal.find('%'); at != literal.npos; at = literal.find('%', at + 2)) {
        if (!std::isalpha(static_cast<unsigned char>(literal[at + 1]))) continue;
        mended.append(copied, &literal[at]) += '%';
        copied = &literal[at];
      }
    }
  }
  return mended.append(copied, source.end());
}

}  // namespace

Mending lone_percents() {
  const auto complains = [](std::string_view messages) {
    return messages.find("invalid % escape in inline assembly") != messages.npos;
  };
  return {.needed_for_error = complains, .apply = with_escaped_registers};
}

std::string with_ptx_marked(std::string_view source) {
  std::string marked;
  const char* copied = source.begin();
  for (const Statement& statement : asm_statements(source)) {
    std::string text;
    for (const std::string_view literal : statement.literals)
      text += literal.substr(literal.find('"') + 1, literal.size() - literal.find('"') - 2);
    if (!is_ptx(text)) continue;
    marked.append(copied, statement.whole.begin());
    copied = statement.whole.end();
    marked += cat("__asm__(\"", refusal_marker, "inline PTX at ", statement.place, ": ", shown(text), "\")");
    marked.append(std::ranges::count(statement.whole, '\n'), '\n');
  }
  return marked.append(copied, source.end());
}

void refuse_marked_code(const llvm::Module& module, std::string_view target) {
  for (const llvm::Function& function : module.functions) {
    any_instruction(function, [&](const llvm::Instruction& call) {
      const size_t start = call.callee == "asm" ? call.text.find(cat('"', refusal_marker)) : call.text.npos;
      if (start == call.text.npos) return false;
      const std::string text =
          llvm::unquoted(call.text.substr(start, call.text.find('"', start + 1) + 1 - start));
      fail(CP_RESULT_ERROR_UNSUPPORTED, "'", policy::display_name(llvm::symbol_of(function.name)),
           "' cannot be built for ", target, ": it uses ", text.substr(refusal_marker.size()));
    });
  }
}

}  // namespace cp::clang
