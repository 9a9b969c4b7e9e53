#include "ir/ptx/code.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace cp::ptx {
namespace {

using Kind = Token::Kind;

constexpr size_t deepest_scope = 256;
constexpr uint32_t no_index = UINT32_MAX;

// The names that are in scope. `%r<100>` is one entry, and its registers get numbers when first used.
class Names {
 public:
  Names(Code& code, size_t budget) : code_(code), budget_(budget) {}

  size_t mark() const { return entries_.size(); }

  // Brings all new declarations into scope.
  void declare() {
    for (; declared_ < code_.declarations.size(); ++declared_) {
      const Declaration& declaration = code_.declarations[declared_];
      uint32_t& newest = table(declaration).try_emplace(declaration.name, no_index).first->second;
      Entry entry{declared_, newest};
      // A `%r<N>` with more registers than the text could use is numbered in sparse_, to save memory.
      if (const uint64_t count = std::max<uint64_t>(declaration.registers, 1); count <= budget_) {
        entry.first = static_cast<uint32_t>(numbers_.size());
        numbers_.resize(numbers_.size() + count, no_index);
        budget_ -= count;
      }
      newest = static_cast<uint32_t>(entries_.size());
      entries_.push_back(entry);
    }
  }

  void leave(size_t mark) {
    for (; entries_.size() > mark; entries_.pop_back()) {
      const Declaration& declaration = code_.declarations[entries_.back().declaration];
      table(declaration)[declaration.name] = entries_.back().hidden;
    }
  }

  Atom resolve(std::string_view name) {
    constexpr size_t most_digits = 10;
    uint32_t best = find(plain_, name);
    uint64_t position = 0;
    size_t cut = name.size();
    while (cut > 1 && name.size() - cut < most_digits && name[cut - 1] >= '0' && name[cut - 1] <= '9') --cut;
    for (; cut < name.size(); ++cut) {
      const uint64_t number = *parse_number(name.substr(cut));
      uint32_t found = find(ranged_, name.substr(0, cut));
      for (size_t depth = 0;
           found != no_index && number >= code_.declarations[entries_[found].declaration].registers; ++depth)
        found = depth < deepest_scope ? entries_[found].hidden : no_index;
      if (found == no_index) continue;
      if (best == no_index || found > best) {
        best = found;
        position = number;
      }
      break;
    }
    if (best == no_index) {
      code_.names.push_back(name);
      return {.kind = Atom::Kind::outer, .index = static_cast<uint32_t>(code_.names.size() - 1)};
    }
    const Entry& entry = entries_[best];
    if (code_.declarations[entry.declaration].space != Space::reg)
      return {.kind = Atom::Kind::local, .index = entry.declaration};
    uint32_t& number = entry.first != no_index
                           ? numbers_[entry.first + position]
                           : sparse_.try_emplace({entry.declaration, position}, no_index).first->second;
    if (number == no_index) {
      number = static_cast<uint32_t>(code_.registers.size());
      code_.registers.push_back(entry.declaration);
    }
    return {.kind = Atom::Kind::reg, .index = number};
  }

 private:
  struct Entry {
    uint32_t declaration;
    uint32_t hidden;  // The entry of the same name that this one hides.
    uint32_t first = no_index;
  };
  using Table = std::unordered_map<std::string_view, uint32_t>;

  Table& table(const Declaration& declaration) { return declaration.registers ? ranged_ : plain_; }
  static uint32_t find(const Table& table, std::string_view name) {
    const auto found = table.find(name);
    return found == table.end() ? no_index : found->second;
  }

  Code& code_;
  size_t budget_;
  uint32_t declared_ = 0;
  std::vector<Entry> entries_;
  Table plain_;
  Table ranged_;
  std::vector<uint32_t> numbers_;
  std::map<std::pair<uint32_t, uint64_t>, uint32_t> sparse_;
};

class Parser {
 public:
  Parser(const Unit& unit, const Function& function)
      : unit_(unit),
        lexer_(unit.name, unit.text, function.body, function.body_line),
        size_(function.body.end - function.body.begin),
        names_(code_, size_) {
    code_.declarations = function.parameters;
    code_.declarations.insert(code_.declarations.end(), function.results.begin(), function.results.end());
    names_.declare();
    for (const Declaration& formal : code_.declarations) {
      const Atom atom = names_.resolve(formal.name);
      code_.formal_registers.push_back(atom.kind == Atom::Kind::reg ? std::optional(atom.index)
                                                                    : std::nullopt);
    }
  }

  Code run() {
    // Enough for typical code, so that a huge function is not copied as it grows.
    constexpr size_t bytes_per_instruction = 24;
    const size_t expected = size_ / bytes_per_instruction;
    code_.instructions.reserve(expected);
    code_.qualifier_pool.reserve(2 * expected);
    code_.atom_pool.reserve(3 * expected);
    code_.predecessors.emplace_back();
    code_.instructions.push_back({.name = "entry"});
    while (!lexer_.at(Kind::end)) parse_statement();
    code_.instructions.push_back({.name = "ret", .block = block()});
    for (const Branch& branch : branches_) link(branch);
    return std::move(code_);
  }

 private:
  struct Scope {
    uint32_t parent;
    uint32_t depth;
    size_t mark;
  };
  using Label = std::pair<uint32_t, std::string_view>;  // Scope and name.
  struct LabelHash {
    size_t operator()(const Label& label) const {
      return std::hash<std::string_view>()(label.second) + label.first;
    }
  };
  struct Branch {
    uint32_t block;
    uint32_t scope;
    uint32_t line;
    std::string_view label;
    uint64_t count = 0;  // The N of a range of labels, L<N>.
  };

  uint32_t block() const { return static_cast<uint32_t>(code_.predecessors.size() - 1); }

  void start_block(bool falls_through) {
    const uint32_t previous = block();
    code_.predecessors.emplace_back();
    if (falls_through) code_.predecessors.back().push_back(previous);
  }

  void link(const Branch& branch) {
    for (uint64_t index = 0; index < branch.count; ++index) link(branch, cat(branch.label, index));
    if (branch.count == 0) link(branch, branch.label);
  }

  void link(const Branch& branch, std::string_view label) {
    for (uint32_t scope = branch.scope; scope != no_index; scope = scopes_[scope].parent) {
      const auto found = labels_.find({scope, label});
      if (found != labels_.end()) return code_.predecessors[found->second].push_back(branch.block);
    }
    fail(CP_RESULT_ERROR_INVALID_IMAGE, unit_.name, ':', branch.line, ": there is no label '", label, "'");
  }

  void parse_statement() {
    if (lexer_.at(Kind::directive)) return parse_directive();
    if (lexer_.accept('{')) {
      const uint32_t depth = scope_ == no_index ? 1 : scopes_[scope_].depth + 1;
      if (depth > deepest_scope) lexer_.reject("blocks nest deeper than the limit of ", deepest_scope);
      scopes_.push_back({scope_, depth, names_.mark()});
      scope_ = static_cast<uint32_t>(scopes_.size() - 1);
    } else if (scope_ == no_index) {
      lexer_.unexpected("the end of the function");
    } else if (lexer_.accept('}')) {
      names_.leave(scopes_[scope_].mark);
      scope_ = scopes_[scope_].parent;
    } else if (!lexer_.accept(';')) {
      parse_instruction();
    }
  }

  void parse_directive() {
    const std::string_view word = lexer_.peek().text;
    if (space_of(word) != Space::generic) {
      parse_declarations(lexer_, code_.declarations, code_.mentioned);
      return names_.declare();
    }
    lexer_.take();
    if (word == ".loc") {
      // It has no ';': numbers, and then ", function_name label + 1" and ", inlined_at 1 2 3".
      do {
        while (lexer_.at(Kind::number) || lexer_.peek().is('+')) lexer_.take();
      } while (lexer_.accept(',') && lexer_.take().kind == Kind::word && lexer_.take().kind != Kind::end);
    } else if (word != ".extern" && word != ".visible" && word != ".weak") {
      lexer_.skip_past(';');
    }
  }

  void parse_label(const Token& label) {
    const std::string_view next = lexer_.peek().text;
    if (next == ".callprototype" || next == ".calltargets") {
      for (; !lexer_.at(Kind::end) && !lexer_.accept(';'); lexer_.take())
        if (lexer_.at(Kind::word)) code_.mentioned.push_back(lexer_.peek().text);
    } else if (next == ".branchtargets") {
      // A list of targets is a block that no code falls into, and that branches to each of them.
      const uint32_t before = block();
      start_block(false);
      labels_[{scope_, label.text}] = block();
      lexer_.take();
      do {
        const std::string_view name = lexer_.expect(Kind::word, "a label").text;
        uint64_t count = 0;
        if (lexer_.accept('<')) {
          count = lexer_.expect_count("a number of labels");
          lexer_.expect('>');
        }
        branches_.push_back({block(), scope_, label.line, name, count});
      } while (lexer_.accept(','));
      code_.predecessors.push_back({before});
    } else {
      start_block(true);
      labels_[{scope_, label.text}] = block();
    }
  }

  void parse_instruction() {
    Instruction instruction{.block = block(), .line = lexer_.peek().line, .range = lexer_.peek().range};
    if (lexer_.accept('@')) {
      instruction.guarded = true;
      lexer_.accept('!');
      lexer_.expect(Kind::word, "a predicate");
    }
    const Token name = lexer_.expect(Kind::word, "an instruction");
    if (!instruction.guarded && lexer_.accept(':')) return parse_label(name);
    instruction.name = name.text;
    instruction.first_qualifier = static_cast<uint32_t>(code_.qualifier_pool.size());
    for (; lexer_.at(Kind::directive); ++instruction.qualifiers)
      code_.qualifier_pool.push_back(lexer_.take().text);
    instruction.first_atom = static_cast<uint32_t>(code_.atom_pool.size());
    const std::string_view last_word = parse_operands();
    instruction.atoms = static_cast<uint32_t>(code_.atom_pool.size()) - instruction.first_atom;
    instruction.range.end = lexer_.taken_end();
    code_.instructions.push_back(instruction);

    const bool branch = name.text == "bra" || name.text == "brx";
    if (branch) branches_.push_back({block(), scope_, name.line, last_word});
    if (branch || name.text == "ret" || name.text == "exit" || name.text == "trap")
      start_block(instruction.guarded);
  }

  // Parses the operands and the ';'. Returns the last name among them, which is a branch's label.
  std::string_view parse_operands() {
    std::vector<Atom>& atoms = code_.atom_pool;
    std::string_view last_word;
    Atom place;
    int depth = 0;
    bool fresh = true;  // No atom since the last separator.
    bool negative = false;
    bool computed = false;  // After an operator other than + and -.
    while (true) {
      if (lexer_.at(Kind::end) || (depth == 0 && lexer_.peek().is('}'))) lexer_.unexpected("';'");
      if (depth != 0 && lexer_.peek().is(';')) lexer_.unexpected("a closing bracket");
      const Token token = lexer_.take();
      if (token.kind == Kind::word || token.kind == Kind::number) {
        const auto value = token.kind == Kind::number ? integer_value(token.text) : std::nullopt;
        const auto number = static_cast<int64_t>(negative ? 0 - value.value_or(0) : value.value_or(0));
        if (value && !fresh) {
          // Only + and - are worked out. After any other operator, INT64_MAX stands for an unknown offset.
          atoms.back().number =
              computed || __builtin_add_overflow(atoms.back().number, number, &atoms.back().number)
                  ? INT64_MAX
                  : atoms.back().number;
        } else {
          Atom atom = value ? Atom{.kind = Atom::Kind::constant, .number = number} : Atom{};
          if (token.kind == Kind::word && token.text != "_") atom = names_.resolve(last_word = token.text);
          atom.address = place.address;
          atom.list = place.list;
          atom.operand = place.operand;
          atoms.push_back(atom);
        }
        fresh = negative = false;
      } else if (token.kind == Kind::directive) {
        if (!fresh) atoms.back().part = true;
      } else if (token.is(';')) {
        return last_word;
      } else if (token.is('-')) {
        negative = !negative;
      } else if (token.is('[') || token.is('{') || token.is('(')) {
        if (depth++ == 0) {
          place.address = token.is('[');
          place.list = token.is('(');
        }
      } else if (token.is(']') || token.is('}') || token.is(')')) {
        if (--depth < 0) lexer_.reject("'", token.text, "' closes nothing");
        if (depth == 0) place.address = place.list = false;
      } else if (token.is(',') || token.is('|')) {
        if (depth == 0 && token.is(',') && ++place.operand == UINT16_MAX) lexer_.reject("too many operands");
        fresh = true;
        computed = false;
      } else {
        computed |= !token.is('+');
      }
    }
  }

  const Unit& unit_;
  Lexer lexer_;
  Code code_;
  size_t size_;
  Names names_;
  std::vector<Scope> scopes_;
  uint32_t scope_ = no_index;
  std::unordered_map<Label, uint32_t, LabelHash> labels_;
  std::vector<Branch> branches_;
};

}  // namespace

std::span<const Atom> Code::operand(const Instruction& instruction, size_t index) const {
  const auto found = std::ranges::equal_range(atoms(instruction), index, {}, &Atom::operand);
  return {found.begin(), found.end()};
}

std::span<const Atom> Code::destination(const Instruction& instruction) const {
  const std::span<const Atom> first = operand(instruction, 0);
  if (first.empty() || first[0].address) return {};
  const std::string_view name = instruction.name;
  if (name == "call") return first[0].list ? first : std::span<const Atom>();
  const bool only_reads = name == "brx" || name == "nanosleep" || name == "stackrestore" ||
                          ((name == "bar" || name == "barrier") && !has(instruction, ".red"));
  return only_reads ? std::span<const Atom>() : first;
}

bool Code::has(const Instruction& instruction, std::string_view qualifier) const {
  const auto all = qualifiers(instruction);
  return std::ranges::find(all, qualifier) != all.end();
}

bool Code::always_follows(uint32_t at) const {
  if (is_one_of(instructions[at - 1].name, {"bra", "brx", "ret", "exit", "trap"})) return false;
  // A label starts a block even if only debug information refers to it.
  for (uint32_t block = instructions[at].block; block > instructions[at - 1].block; --block)
    if (predecessors[block].size() != 1 || predecessors[block][0] != block - 1) return false;
  return true;
}

Code parse_code(const Unit& unit, const Function& function) { return Parser(unit, function).run(); }

}  // namespace cp::ptx
