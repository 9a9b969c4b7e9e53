#include "ir/ptx/unit.hpp"

namespace cp::ptx {
namespace {

using Kind = Token::Kind;

constexpr size_t largest_module = size_t{1} << 30;

void skip_attribute(Lexer& lexer) {
  lexer.expect('(');
  for (size_t depth = 1; depth > 0;) {
    if (lexer.at(Kind::end)) lexer.unexpected("')'");
    const Token token = lexer.take();
    depth += (token.is('(') ? 1 : 0) - (token.is(')') ? 1 : 0);
  }
}

Declaration parse_specifiers(Lexer& lexer) {
  Declaration result;
  result.specifiers.begin = lexer.peek().range.begin;
  result.space = space_of(lexer.expect(Kind::directive, "a state space").text);
  uint32_t lanes = 1;
  while (lexer.at(Kind::directive)) {
    const std::string_view word = lexer.take().text;
    if (const uint32_t bits = bits_of(word)) {
      result.bits = bits;
      result.floating = word[1] == 'f';
    } else if (word == ".align") {
      lexer.expect_count("an alignment");
    } else if (word == ".attribute") {
      skip_attribute(lexer);
    } else if (word == ".v2" || word == ".v4" || word == ".v8") {
      lanes = word[2] - '0';
    } else if (word.ends_with("ref")) {
      result.space = Space::other;
    } else if (word == ".ptr" || (result.pointee && space_of(word) != Space::generic)) {
      result.pointee = space_of(word);
    }
  }
  result.specifiers.end = lexer.taken_end();
  result.size = lanes * result.bits / 8;
  return result;
}

// Returns whether the first dimension is left open.
bool parse_declarator(Lexer& lexer, Declaration& declaration) {
  const Token name = lexer.expect(Kind::word, "a name");
  declaration.name = name.text;
  if (lexer.accept('<')) {
    declaration.registers = lexer.expect_count("a number of registers");
    lexer.expect('>');
  }
  bool open = false;
  while (lexer.accept('[')) {
    declaration.array = true;
    if (lexer.peek().is(']')) {
      open = true;
    } else if (__builtin_mul_overflow(declaration.size, lexer.expect_count("a length"), &declaration.size)) {
      lexer.reject("the size of '", name.text, "' does not fit 64 bits");
    }
    lexer.expect(']');
  }
  declaration.declarator = {name.range.begin, lexer.taken_end()};
  return open;
}

// Returns the number of outermost elements.
uint64_t parse_initialiser(Lexer& lexer, Declaration& declaration, std::vector<std::string_view>& mentioned) {
  uint64_t elements = 1;
  for (int64_t depth = 0; !lexer.peek().is(';') && (depth > 0 || !lexer.peek().is(','));) {
    if (lexer.at(Kind::end)) lexer.unexpected("';'");
    const Token token = lexer.take();
    depth += (token.is('{') || token.is('(') ? 1 : 0) - (token.is('}') || token.is(')') ? 1 : 0);
    if (depth == 1 && token.is(',')) ++elements;
    if (token.kind == Kind::word) mentioned.push_back(token.text);
    const bool zero = token.kind == Kind::number && token.text[0] == '0' &&
                      token.text.find_first_not_of("0U", 2) == std::string_view::npos &&
                      integer_value(token.text).value_or(0) == 0;
    // A sign may make -0.0, whose bits are not zero.
    if (!zero && !token.is('{') && !token.is('}') && !token.is(',')) declaration.initialised = true;
  }
  return elements;
}

std::vector<Declaration> parse_parameters(Lexer& lexer) {
  std::vector<Declaration> parameters;
  if (!lexer.accept('(') || lexer.accept(')')) return parameters;
  do {
    parse_declarator(lexer, parameters.emplace_back(parse_specifiers(lexer)));
  } while (lexer.accept(','));
  lexer.expect(')');
  return parameters;
}

Function parse_function(Lexer& lexer, uint32_t begin, Linkage linkage) {
  Function function{.linkage = linkage, .kernel = lexer.take().text == ".entry"};
  if (lexer.peek().text == ".attribute") {
    lexer.take();
    skip_attribute(lexer);
  }
  function.results = parse_parameters(lexer);
  const Token name = lexer.expect(Kind::word, "the function's name");
  function.name = name.text;
  function.name_range = name.range;
  function.parameters = parse_parameters(lexer);
  while (lexer.at(Kind::directive) || lexer.at(Kind::number) || lexer.peek().is(',')) {
    const std::string_view word = lexer.take().text;
    if (word == ".pragma") lexer.skip_past(';');
    if (word != ".reqntid") continue;
    for (uint64_t& size : function.required_block) {
      size = lexer.expect_count("a number of threads");
      if (!lexer.accept(',')) break;
    }
  }
  if (!lexer.accept(';')) {
    function.body_line = lexer.peek().line;
    function.body.begin = lexer.peek().range.begin;
    lexer.skip_block();
    function.body.end = lexer.taken_end();
  }
  function.whole = {begin, lexer.taken_end()};
  return function;
}

void parse_statement(Lexer& lexer, Unit& unit) {
  const uint32_t begin = lexer.peek().range.begin;
  Linkage linkage = Linkage::internal;
  std::string_view word = lexer.peek().text;
  for (; word == ".visible" || word == ".extern" || word == ".weak" || word == ".common";
       word = lexer.peek().text) {
    const Linkage named = word == ".extern"    ? Linkage::external
                          : word == ".visible" ? Linkage::visible
                                               : Linkage::weak;
    if (linkage == Linkage::internal || linkage == Linkage::visible || named == Linkage::external)
      linkage = named;
    lexer.take();
  }
  if (word == ".entry" || word == ".func")
    return unit.functions.push_back(parse_function(lexer, begin, linkage));
  if (space_of(word) != Space::generic) {
    size_t index = unit.variables.size();
    for (parse_declarations(lexer, unit.variables, unit.mentioned); index < unit.variables.size(); ++index) {
      unit.variables[index].linkage = linkage;
      unit.variables[index].statement.begin = begin;
    }
    return;
  }
  lexer.expect(Kind::directive, "a directive");
  if (word == ".target") {
    do {
      const Token token = lexer.expect(Kind::word, "a target");
      if (!token.text.starts_with("sm_") && !token.text.starts_with("compute_")) continue;
      unit.target = token.text;
      unit.target_range = token.range;
    } while (lexer.accept(','));
  } else if (word == ".section") {
    while (lexer.at(Kind::directive) || lexer.at(Kind::word)) lexer.take();
    lexer.skip_block();
  } else {
    // .file, .pragma, .alias and whatever a later PTX adds: operands up to the next directive.
    while (!lexer.at(Kind::directive) && !lexer.at(Kind::end) && !lexer.accept(';'))
      if (const Token token = lexer.take(); token.kind == Kind::word) unit.mentioned.push_back(token.text);
  }
}

}  // namespace

Space space_of(std::string_view directive) {
  if (directive == ".global") return Space::global;
  if (directive == ".reg") return Space::reg;
  if (directive.starts_with(".param")) return Space::param;
  if (directive.starts_with(".shared")) return Space::shared;
  if (directive == ".local") return Space::local;
  if (directive == ".const") return Space::constant;
  return directive == ".tex" ? Space::other : Space::generic;
}

uint32_t bits_of(std::string_view directive) {
  if (directive.size() < 3) return 0;
  const char kind = directive[1];
  if (kind != 'b' && kind != 'u' && kind != 's' && kind != 'f') return 0;
  const std::string_view size = directive.substr(2);
  if (size == "32" || size == "16x2" || size == "f16x2") return 32;
  if (size == "64") return 64;
  if (size == "16" || size == "f16") return 16;
  return size == "8" ? 8 : size == "128" ? 128 : 0;
}

void parse_declarations(Lexer& lexer, std::vector<Declaration>& declarations,
                        std::vector<std::string_view>& mentioned) {
  const size_t first = declarations.size();
  const Declaration common = parse_specifiers(lexer);
  do {
    Declaration& declaration = declarations.emplace_back(common);
    const bool open = parse_declarator(lexer, declaration);
    const uint64_t elements = lexer.accept('=') ? parse_initialiser(lexer, declaration, mentioned) : 0;
    if (open) declaration.size *= elements;
    declaration.end = lexer.taken_end();
  } while (lexer.accept(','));
  lexer.expect(';');
  for (size_t index = first; index < declarations.size(); ++index)
    declarations[index].statement = {common.specifiers.begin, lexer.taken_end()};
}

Unit parse_unit(const Module& module) {
  if (module.text.size() > largest_module)
    fail(CP_RESULT_ERROR_INVALID_IMAGE, module.name, ": ", module.text.size(),
         " bytes of PTX exceed the limit of 1 GiB a module");
  Unit unit{module.name, module.text};
  const auto size = static_cast<uint32_t>(unit.text.size());
  Lexer lexer(unit.name, unit.text, {size - static_cast<uint32_t>(without_bom(unit.text).size()), size});
  if (lexer.peek().text != ".version") lexer.unexpected("PTX, which starts with '.version'");
  lexer.take();
  unit.version = lexer.expect(Kind::number, "a version").text;
  while (!lexer.at(Kind::end))
    if (!lexer.accept(';')) parse_statement(lexer, unit);
  if (unit.target.empty()) lexer.reject("the module has no '.target'");
  return unit;
}

}  // namespace cp::ptx
