#include "policy/ptx/values.hpp"

#include <algorithm>
#include <array>

namespace cp::policy::ptx {
namespace {

using flow::integer_node;
using flow::Op;
using flow::Value;

// Instructions whose wide result is a number, whatever their operands.
constexpr std::array<std::string_view, 20> numeric_opcodes{
    "abs",   "bfe",  "bfi", "brev", "clz", "cnot", "createpolicy", "div",  "mbarrier", "mul",
    "mul24", "popc", "rem", "sad",  "set", "shl",  "shr",          "suld", "tex",      "tld4"};

std::optional<int64_t> constant(std::span<const Atom> operand) {
  if (operand.size() != 1 || operand[0].kind != Atom::Kind::constant) return std::nullopt;
  return operand[0].number;
}

}  // namespace

Shape::Shape(const Code& code, const Instruction& instruction) {
  for (const std::string_view qualifier : code.qualifiers(instruction)) {
    if (const uint32_t size = bits_of(qualifier)) {
      bits = size;
      floating = qualifier[1] == 'f';
      is_signed = qualifier[1] == 's';
    } else if (qualifier == ".v2" || qualifier == ".v4" || qualifier == ".v8") {
      lanes = qualifier[2] - '0';
    } else if (space == Space::generic) {
      space = space_of(qualifier);
    }
  }
}

Values::Values(Program& program, uint32_t function, const Code& code)
    : program_(program),
      function_(function),
      unit_(program.sources[function].unit),
      graph_(program.flow.functions[function]),
      code_(code),
      definitions_(code, graph_),
      locals_(code.declarations.size(), integer_node) {}

Value Values::shared() {
  if (shared_ == integer_node) shared_ = graph_.add(Op::shared);
  return shared_;
}

Value Values::result_slot(uint32_t at, uint32_t lane) {
  Value& slot = result_slots_[uint64_t{at} << 32 | lane];
  if (slot == integer_node) slot = graph_.add(Op::slot);
  return slot;
}

Value Values::of_local(uint32_t index) {
  Value& value = locals_[index];
  if (value != integer_node) return value;
  const Declaration& declaration = code_.declarations[index];
  if (index < code_.formal_registers.size()) {
    value = formal(index);
    if (graph_.kernel && index < graph_.parameters.size() &&
        graph_.parameters[index].kind != flow::Parameter::Kind::aggregate) {
      const Value slot = graph_.add(Op::slot);
      graph_.add(Op::store, {slot, value});
      value = slot;
    }
  } else if (declaration.space == Space::global || declaration.space == Space::constant) {
    value = graph_.add(Op::variable, {}, program_.add_variable(declaration));
  } else {
    value = declaration.space == Space::shared ? shared() : graph_.add(Op::slot);
  }
  return value;
}

Value Values::of_name(const Atom& atom) {
  const Symbol symbol = program_.find(unit_, code_.names[atom.index]);
  if (symbol.kind == Symbol::Kind::variable) return graph_.add(Op::variable, {}, symbol.index);
  return symbol.kind == Symbol::Kind::shared ? shared() : integer_node;
}

Value Values::of(const Atom& atom, uint32_t at) {
  if (atom.kind == Atom::Kind::other) return integer_node;
  if (atom.kind == Atom::Kind::constant) return graph_.add(Op::constant, {}, atom.number);
  const Value base = atom.kind == Atom::Kind::reg     ? read(atom.index, at)
                     : atom.kind == Atom::Kind::local ? of_local(atom.index)
                                                      : of_name(atom);
  return atom.number == 0 ? base : graph_.add(Op::offset, {base}, atom.number);
}

Value Values::of_operand(uint32_t at, size_t operand) {
  const std::span<const Atom> atoms = code_.operand(code_.instructions[at], operand);
  return atoms.empty() ? integer_node : of(atoms[0], at);
}

Value Values::address(uint32_t at, size_t operand, Space space) {
  const std::span<const Atom> atoms = code_.operand(code_.instructions[at], operand);
  if (space == Space::shared) {
    if (!shared_variables_) shared_variables_.emplace(program_, unit_, code_);
    const uint32_t variable = atoms.empty() ? 0 : shared_variables_->of(atoms[0]);
    return variable == 0 ? shared() : graph_.add(Op::shared, {}, variable);
  }
  // An absolute address is no null pointer.
  return atoms.empty() || atoms[0].kind == Atom::Kind::constant ? integer_node : of(atoms[0], at);
}

Atom Values::base_of(Atom atom) const {
  constexpr int most_steps = 64;
  for (int step = 0; step < most_steps && writers(atom).size() == 1; ++step) {
    const Instruction& writer = code_.instructions[writers(atom)[0].instruction];
    const std::span<const Atom> atoms = code_.atoms(writer);
    const bool copies = atoms.size() == 2 && is_one_of(writer.name, {"mov", "cvt", "cvta"});
    const bool adds = atoms.size() == 3 && writer.name == "add" && atoms[2].kind == Atom::Kind::constant;
    if (!copies && !adds) break;
    const int64_t added = wrapping_sum(atom.number, adds ? atoms[2].number : 0);
    atom = atoms[1];
    atom.number = wrapping_sum(atom.number, added);
  }
  return atom;
}

void Values::finish() {
  while (const auto definition = definitions_.next()) define(*definition);
}

// Of operands 1 and 2.
Value Values::product(uint32_t at, bool wide) {
  const Instruction& instruction = code_.instructions[at];
  const auto factor = constant(code_.operand(instruction, 2));
  if (!factor) return integer_node;
  return graph_.add(Op::multiply, {wide ? integer_node : of_operand(at, 1)}, *factor);
}

// Instructions that pass on one of their operands, at any width.
bool Values::define_move(const Definition& definition) {
  const uint32_t at = definition.instruction;
  const Instruction& instruction = code_.instructions[at];
  const std::string_view name = instruction.name;
  const auto give = [&](Op op, std::initializer_list<Value> inputs) {
    graph_.define(definition.value, op, inputs);
    return true;
  };
  if (name == "selp" || name == "slct" || name == "min" || name == "max")
    return give(Op::merge, {of_operand(at, 1), of_operand(at, 2)});
  if (name == "shfl") return give(Op::merge, {of_operand(at, 1)});
  if (name != "mov") return false;

  const std::span<const Atom> to = code_.destination(instruction);
  const std::span<const Atom> from = code_.operand(instruction, 1);
  if (from.empty()) return give(Op::integer, {});
  if (to.size() == from.size()) return give(Op::merge, {of(from[definition.lane], at)});
  if (to.size() > 1) {
    const bool carries = code_.is_wide(to[definition.lane]) || definition.lane + 1 == to.size();
    return give(Op::merge, {carries ? of(from[0], at) : integer_node});
  }
  if (code_.is_wide(from[0])) return give(Op::merge, {of(from[0], at), of(from.back(), at)});
  return give(Op::align, {of(from.back(), at)});
}

// A load from shared memory whose stores are known.
bool Values::define_exchange(const Definition& definition) {
  if (!exchanges_) exchanges_ = find_exchanges(program_, program_.sources[function_], code_, definitions_);
  const auto found = exchanges_->find({definition.instruction, definition.lane});
  if (found == exchanges_->end()) return false;
  std::vector<Value> stored;
  for (const auto [at, index] : found->second)
    stored.push_back(of(code_.operand(code_.instructions[at], 1)[index], at));
  graph_.define(definition.value, Op::merge, stored);
  return true;
}

void Values::define_load(const Definition& definition, const Shape& shape) {
  const uint32_t at = definition.instruction;
  const Instruction& instruction = code_.instructions[at];
  const std::span<const Atom> to = code_.destination(instruction);
  const std::span<const Atom> from = code_.operand(instruction, 1);
  const bool upper_half =
      shape.space == Space::param && shape.bits == 32 && !code_.is_wide(to[definition.lane]);
  if (from.empty() || !(shape.holds_pointers() || upper_half))
    return graph_.define(definition.value, Op::integer);
  if (upper_half)
    return graph_.define(definition.value, Op::load, {address(at, 1, shape.space)},
                         4 * (int64_t{definition.lane} - 1));
  if (graph_.kernel && from[0].kind == Atom::Kind::local && from[0].index < graph_.parameters.size() &&
      graph_.parameters[from[0].index].kind != flow::Parameter::Kind::aggregate)
    return graph_.define(definition.value, Op::parameter, {}, from[0].index);

  if (shape.space == Space::shared && to.size() == shape.words() && define_exchange(definition)) return;
  const Value base = address(at, 1, shape.space);
  if (to.size() == shape.words())
    return graph_.define(definition.value, Op::load, {base}, 8 * definition.lane);
  std::vector<Value> words;
  words.reserve(shape.words());
  for (uint32_t word = 0; word < shape.words(); ++word)
    words.push_back(graph_.add(Op::load, {base}, 8 * word));
  graph_.define(definition.value, Op::merge, words);
}

bool Values::define_arithmetic(const Definition& definition) {
  const uint32_t at = definition.instruction;
  const Instruction& instruction = code_.instructions[at];
  const std::string_view name = instruction.name;
  const auto in = [&](size_t operand) { return of_operand(at, operand); };
  const auto give = [&](Op op, std::initializer_list<Value> inputs, int64_t number = 0) {
    graph_.define(definition.value, op, inputs, number);
    return true;
  };
  const auto second = constant(code_.operand(instruction, 2));
  if (name == "add" || name == "addc")
    return second ? give(Op::offset, {in(1)}, *second) : give(Op::add, {in(1), in(2)});
  if (name == "sub" || name == "subc") return give(Op::subtract, {in(1), in(2)});
  if (name == "neg" || name == "not") return give(Op::subtract, {integer_node, in(1)});
  if (name == "shl" && second && *second >= 0 && *second < 31)
    return give(Op::multiply, {in(1)}, int64_t{1} << *second);
  if (name == "mul" || name == "mad" || name == "madc") {
    const Value scaled =
        code_.has(instruction, ".hi") ? integer_node : product(at, code_.has(instruction, ".wide"));
    return name == "mul" ? give(Op::merge, {scaled}) : give(Op::add, {scaled, in(3)});
  }
  if (name != "and" && name != "or" && name != "xor") return false;
  if (!second) return give(Op::align, {graph_.add(Op::add, {in(1), in(2)})});
  // A mask without the upper half leaves no pointer. Compilers add to an aligned address with `or`.
  constexpr int64_t largest_alignment = 128;
  if (name == "and" && *second >= 0 && *second <= UINT32_MAX) return give(Op::integer, {});
  if (name == "or" && *second >= 0 && *second < largest_alignment) return give(Op::offset, {in(1)}, *second);
  return give(Op::align, {in(1)});
}

void Values::define(const Definition& definition) {
  const uint32_t at = definition.instruction;
  const Value value = definition.value;
  if (at == 0) return graph_.define(value, Op::load, {formal(definition.lane)});
  const Instruction& instruction = code_.instructions[at];
  const std::string_view name = instruction.name;
  const Shape shape(code_, instruction);
  if (name == "ld" || name == "ldu" || name == "atom") return define_load(definition, shape);
  if (define_move(definition)) return;
  if (shape.floating || !code_.is_wide(code_.destination(instruction)[definition.lane]))
    return graph_.define(value, Op::integer);
  if (name == "cvta" || name == "mapa") {
    if (name == "mapa" || shape.space == Space::shared) return graph_.define(value, Op::shared);
    // Newer LLVM takes a parameter's address in 32 bits and widens it, which would make it an integer here.
    if (const auto from = code_.operand(instruction, 1); shape.space == Space::param && !from.empty())
      return graph_.define(value, Op::pointer, {of(base_of(from[0]), at)});
    return graph_.define(value, Op::pointer, {of_operand(at, 1)});
  }
  if (name == "cvt")
    return graph_.define(value, Op::merge, {shape.bits == 64 ? of_operand(at, 1) : integer_node});
  if (name == "call") return graph_.define(value, Op::load, {result_slot(at, definition.lane)});
  if (name == "alloca") return graph_.define(value, Op::slot);
  if (define_arithmetic(definition)) return;
  if (std::ranges::find(numeric_opcodes, name) != numeric_opcodes.end())
    return graph_.define(value, Op::integer);
  std::vector<Value> inputs;
  for (const Atom& atom : code_.atoms(instruction))
    if (atom.operand > 0) inputs.push_back(of(atom, at));
  graph_.define(value, Op::unknown, inputs);
}

}  // namespace cp::policy::ptx
