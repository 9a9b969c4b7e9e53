// Links PTX modules: gives each variable its memory and first value, and each name its definition.
#include "program.hpp"

#include <cstdlib>
#include <cstring>

#include "body.hpp"
#include "instructions.hpp"
#include "stand_in/memory.hpp"

namespace stand_in::ptx {
namespace {

using cp::ptx::Declaration;
using cp::ptx::Linkage;
using cp::ptx::Space;
using Kind = cp::ptx::Token::Kind;
using Symbols = std::map<std::string_view, Symbol>;

class Linker {
 public:
  Linker(Program& program, int device) : program_(program), device_(device) {}

  void declare(const cp::ptx::Module& module) {
    Part& part = parts_.emplace_back(Part{parse_unit(module)});
    const auto add = [&](std::string_view name, Linkage linkage, const Symbol& symbol) {
      (linkage == Linkage::internal ? part.own : exported_).try_emplace(name, symbol);
      if (linkage == Linkage::visible) exported_[name] = symbol;  // It replaces a weak one.
    };
    for (const Declaration& variable : part.unit.variables) {
      if (variable.linkage != Linkage::external) {
        add(variable.name, variable.linkage, define(part, variable));
      } else if (variable.space == Space::shared && variable.size == 0) {
        part.own[variable.name] = {{dynamic_shared_slot}};
      }
    }
    for (const cp::ptx::Function& source : part.unit.functions) {
      if (!source.defined()) continue;
      Function& function = program_.functions.emplace_back();
      part.bodies.emplace_back(&source, &function);
      add(source.name, source.linkage, {{zero_slot, address_of(&function)}, 0, &function});
      if (source.kernel) program_.kernels.emplace(source.name, &function);
    }
  }

  void finish() {
    for (Part& part : parts_) {
      const Surroundings surroundings{[&](std::string_view name) { return find(part, name); },
                                      [&](const Declaration& variable) { return define(part, variable); }};
      for (const auto& [source, function] : part.bodies)
        read_body(part.unit, *source, surroundings, *function);
      for (const auto& [variable, start] : part.variables) initialise(part, variable, start);
    }
  }

 private:
  struct Part {
    cp::ptx::Unit unit;
    Symbols own;
    std::vector<std::pair<const cp::ptx::Function*, Function*>> bodies;
    std::vector<std::pair<Declaration, char*>> variables;
  };

  std::optional<Symbol> find(const Part& part, std::string_view name) const {
    for (const Symbols* symbols : {&part.own, &exported_}) {
      if (symbols->contains(name)) return symbols->at(name);
    }
    return std::nullopt;
  }

  Symbol define(Part& part, const Declaration& variable) {
    if (variable.space == Space::shared) {
      const size_t offset = program_.shared_bytes;
      program_.shared_bytes += aligned(variable.size);
      return {{zero_slot, offset}, variable.size};
    }
    constexpr size_t alignment = 256;
    const size_t size = std::max<size_t>(variable.size, 1);
    auto* const start = static_cast<char*>(std::aligned_alloc(alignment, (size / alignment + 1) * alignment));
    expect(start, error::out_of_memory);
    std::memset(start, 0, size);
    const auto [begin, end] = variable.specifiers;
    const bool managed = part.unit.text.substr(begin, end - begin).find(".managed") != std::string_view::npos;
    add_range({start, size, managed ? Range::Kind::managed : Range::Kind::variable, device_});
    program_.allocations.push_back(start);
    part.variables.emplace_back(variable, start);
    const Span span{address_of(start), variable.size};
    program_.variables.try_emplace(std::string(variable.name), span);
    if (variable.linkage == Linkage::visible) program_.variables[std::string(variable.name)] = span;
    return {{zero_slot, span.start}};
  }

  // A number, or an address such as `generic(table)+4`.
  uint64_t read_value(const Part& part, cp::ptx::Lexer& lexer) const {
    const bool negative = lexer.accept('-');
    std::optional<uint64_t> value;
    if (lexer.at(Kind::number)) {
      value = literal_bits(lexer.take().text);
    } else if (const std::string_view name = lexer.take().text; name == "generic" && lexer.accept('(')) {
      value = read_value(part, lexer);
      lexer.expect(')');
    } else if (const auto symbol = find(part, name)) {
      value = symbol->operand.offset;
    }
    if (!value || lexer.peek().is('(')) lexer.reject("an initialiser has an unknown form");
    return (negative ? -*value : *value) + (lexer.accept('+') ? read_value(part, lexer) : 0);
  }

  void initialise(const Part& part, const Declaration& variable, char* start) const {
    cp::ptx::Lexer lexer(part.unit.name, part.unit.text, {variable.declarator.end, variable.end});
    const size_t size = variable.bits / 8;
    for (size_t at = 0; !lexer.at(Kind::end);) {
      if (lexer.accept('=') || lexer.accept('{') || lexer.accept('}') || lexer.accept(',')) continue;
      const uint64_t value = read_value(part, lexer);
      if (size > sizeof value || at + size > variable.size)
        lexer.reject("a value does not fit ", variable.name);
      std::memcpy(start + at, &value, size);
      at += size;
    }
  }

  Program& program_;
  int device_;
  std::deque<Part> parts_;
  Symbols exported_{{"__assertfail", {{zero_slot, failed_assertion}}}};
};

}  // namespace

Program::~Program() {
  for (void* start : allocations)
    std::free(take_range(start, {Range::Kind::variable, Range::Kind::managed}).start);
}

void Program::load(const std::vector<cp::ptx::Module>& modules, int device) {
  Linker linker(*this, device);
  for (const cp::ptx::Module& module : modules) linker.declare(module);
  linker.finish();
}

}  // namespace stand_in::ptx
