// The names, scopes and operands of a function's body. cp::ptx::parse_code will not do here: it drops guards
// and floating-point literals, which the policy analysis does not need.
#include "body.hpp"

#include <algorithm>
#include <charconv>

#include "instructions.hpp"

namespace stand_in::ptx {
namespace {

using cp::ptx::Declaration;
using cp::ptx::Space;
using Kind = cp::ptx::Token::Kind;

class Reader {
 public:
  Reader(const cp::ptx::Unit& unit, const cp::ptx::Function& source, const Surroundings& surroundings,
         Function& function)
      : unit_(unit),
        lexer_(unit.name, unit.text, source.body, source.body_line),
        surroundings_(surroundings),
        function_(function) {
    scopes_.emplace_back();
    size_t argument_bytes = 0;
    for (const Declaration& parameter : source.parameters) {
      function.parameters.push_back(source.kernel ? place(parameter, arguments_slot, argument_bytes)
                                                  : place_in_frame(parameter));
    }
    for (const Declaration& result : source.results) function.results.push_back(place_in_frame(result));
  }

  void run() {
    while (!lexer_.at(Kind::end)) read_statement();
    Statement last{"ret"};
    Op& op = function_.code.emplace_back();
    op.run = decode_control(last, op);
  }

 private:
  struct Scope {
    std::map<std::string, Symbol, std::less<>> names;
    std::map<std::string_view, size_t> labels;
    std::vector<std::pair<size_t, std::string_view>>
        branches;  // Each one's place in the code, and its label.
  };

  Place place(const Declaration& variable, Slot base, size_t& used) {
    if (variable.space == Space::reg) lexer_.reject("the parameter ", variable.name, " is a register");
    const Place placed{used, variable.size};
    scopes_.back().names[std::string(variable.name)] = {{base, used}};
    used += aligned(variable.size);
    return placed;
  }

  Place place_in_frame(const Declaration& variable) {
    return place(variable, memory_slot, function_.memory_bytes);
  }

  void declare(const Declaration& variable) {
    auto& names = scopes_.back().names;
    if (variable.space == Space::param || variable.space == Space::local) {
      place_in_frame(variable);
    } else if (variable.space != Space::reg) {
      names[std::string(variable.name)] = surroundings_.define(variable);
    } else if (variable.registers == 0) {
      names[std::string(variable.name)] = {{function_.slots++}};
    } else {
      for (uint64_t i = 0; i < variable.registers; ++i)
        names[cp::cat(variable.name, i)] = {{function_.slots++}};
    }
  }

  std::optional<Operand> find(std::string_view name) {
    std::optional<Symbol> symbol;
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend() && !symbol; ++scope) {
      if (const auto found = scope->names.find(name); found != scope->names.end()) symbol = found->second;
    }
    if (!symbol) symbol = surroundings_.find(name);
    if (!symbol) return std::nullopt;
    if (symbol->shared_bytes) function_.shared[symbol->operand.offset] = symbol->shared_bytes;
    if (symbol->function) function_.callees.push_back(symbol->function);
    return symbol->operand;
  }

  Operand require(std::string_view name) {
    const auto operand = find(name);
    if (!operand) lexer_.reject("nothing defines '", name, "'");
    return *operand;
  }

  // Branches to the labels of outer scopes move outwards.
  void close_scope() {
    const Scope closed = std::move(scopes_.back());
    scopes_.pop_back();
    for (const auto& [at, label] : closed.branches) {
      if (closed.labels.contains(label)) {
        function_.code[at].operands = {{zero_slot, closed.labels.at(label) - at}};
      } else if (scopes_.size() > 1) {
        scopes_.back().branches.emplace_back(at, label);
      } else {
        lexer_.reject("there is no label '", label, "'");
      }
    }
  }

  void read_statement() {
    if (lexer_.accept('{')) {
      scopes_.emplace_back();
    } else if (lexer_.accept('}')) {
      close_scope();
    } else if (lexer_.at(Kind::directive)) {
      read_directive();
    } else if (!lexer_.accept(';')) {
      read_instruction();
    }
  }

  void read_directive() {
    if (cp::ptx::space_of(lexer_.peek().text) != Space::generic) {
      std::vector<Declaration> variables;
      std::vector<std::string_view> mentioned;
      parse_declarations(lexer_, variables, mentioned);
      for (const Declaration& variable : variables) declare(variable);
    } else if (const auto directive = lexer_.take(); directive.text == ".loc") {
      while (lexer_.peek().line == directive.line) lexer_.take();
    } else if (directive.text == ".pragma" || directive.text == ".callprototype") {
      lexer_.skip_past(';');
    } else {
      lexer_.reject("the directive ", directive.text, " is unknown");
    }
  }

  // A name or a number, and any numbers that are added to it.
  Operand read_sum(Statement& statement) {
    Operand sum;
    if (lexer_.at(Kind::word)) {
      const std::string_view name = lexer_.take().text;
      if (name == "_") return {sink_slot};
      if (name.starts_with('%') && !find(name)) {
        statement.special = cp::cat(name, lexer_.at(Kind::directive) ? lexer_.take().text : "");
        return {};
      }
      sum = require(name);
      if (!lexer_.accept('+') && !lexer_.peek().is('-')) return sum;
    }
    do {
      const bool negative = lexer_.accept('-');
      const std::string_view text = lexer_.expect(Kind::number, "an operand").text;
      const auto bits = literal_bits(text);
      if (!bits) statement.qualifiers.push_back(text);  // Unknown, unless the decoder has no use for it.
      sum.offset += negative ? -bits.value_or(0) : bits.value_or(0);
    } while (lexer_.accept('+'));
    return sum;
  }

  std::vector<Operand> read_operand(Statement& statement) {
    for (const std::string_view brackets : {"[]", "{}", "()"}) {
      if (!lexer_.accept(brackets[0])) continue;
      std::vector<Operand> list;
      for (; !lexer_.accept(brackets[1]); lexer_.accept(',')) list.push_back(read_sum(statement));
      return list;
    }
    return {read_sum(statement)};
  }

  void read_instruction() {
    const uint32_t begin = lexer_.peek().range.begin;
    Op op;
    if (lexer_.accept('@')) {
      op.skipped_if = lexer_.accept('!');
      op.guard = require(lexer_.take().text).slot;
    }
    Statement statement{lexer_.expect(Kind::word, "an instruction").text};
    if (lexer_.accept(':')) {
      scopes_.back().labels[statement.name] = function_.code.size();
      scopes_.back().names[std::string(statement.name)] = {};  // A call may name it as its prototype.
      return;
    }
    while (lexer_.at(Kind::directive)) statement.qualifiers.push_back(lexer_.take().text);
    if (statement.name == "bra")
      scopes_.back().branches.emplace_back(function_.code.size(), lexer_.take().text);
    for (; !lexer_.accept(';'); lexer_.accept(',')) {
      const std::vector<Operand>& list = statement.operands.emplace_back(read_operand(statement));
      op.operands.insert(op.operands.end(), list.begin(), list.end());
    }
    for (const auto decode : {decode_control, decode_access, decode_arithmetic}) {
      Statement rest = statement;
      Op decoded = op;
      decoded.run = decode(rest, decoded);
      if (!decoded.run || !rest.qualifiers.empty()) continue;
      if (!statement.special.empty() && decode != decode_control) break;
      function_.calls |= statement.name == "call";
      return function_.code.push_back(std::move(decoded));
    }
    lexer_.reject("the instruction '", cp::ptx::Range{begin, lexer_.taken_end()}.in(unit_.text),
                  "' is unknown");
  }

  const cp::ptx::Unit& unit_;
  cp::ptx::Lexer lexer_;
  const Surroundings& surroundings_;
  Function& function_;
  std::vector<Scope> scopes_;
};

}  // namespace

bool Statement::take(std::initializer_list<std::string_view> wanted) {
  return std::erase_if(qualifiers, [&](std::string_view word) { return cp::is_one_of(word, wanted); }) != 0;
}

Type Statement::take_type() {
  if (take({".pred"})) return {'b', 1};
  const auto found = std::ranges::find_if(qualifiers, cp::ptx::bits_of);
  // Halves, pairs of them and 128 bits stay, and so are unknown.
  if (found == qualifiers.end() || found->find("f16") != found->npos || found->ends_with("x2") ||
      found->ends_with("128"))
    return {};
  const Type type((*found)[1], cp::ptx::bits_of(*found));
  qualifiers.erase(found);
  return type;
}

std::optional<uint64_t> literal_bits(std::string_view text) {
  if (!cp::is_one_of(text.substr(0, 2), {"0f", "0F", "0d", "0D"})) return cp::ptx::integer_value(text);
  uint64_t bits = 0;
  std::from_chars(text.data() + 2, text.data() + text.size(), bits, 16);
  return bits;
}

void read_body(const cp::ptx::Unit& unit, const cp::ptx::Function& source, const Surroundings& surroundings,
               Function& function) {
  Reader(unit, source, surroundings, function).run();
}

}  // namespace stand_in::ptx
