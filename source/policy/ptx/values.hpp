// The flow values of a function's operands. Only what an access, store or call needs is ever translated.
//
// A 32-bit register matters only where it is packed into the upper half of a wide one, so its value is the
// pointer whose upper half it holds. That follows pointers through shuffles.
#pragma once

#include "policy/ptx/definitions.hpp"
#include "policy/ptx/exchanges.hpp"
#include "policy/ptx/program.hpp"
#include "policy/ptx/shared_variables.hpp"

namespace cp::policy::ptx {

// What an instruction's qualifiers say of the data that it moves.
struct Shape {
  Space space = Space::generic;  // The first that it names.
  uint32_t bits = 0;             // Of its last type.
  uint32_t lanes = 1;
  bool floating = false;
  bool is_signed = false;

  Shape(const Code& code, const Instruction& instruction);
  bool holds_pointers() const { return bits >= 64 && !floating; }
  // The number of pointer-wide words.
  uint32_t words() const { return lanes * bits / 64; }
};

constexpr int64_t wrapping_sum(int64_t one, int64_t other) {
  return static_cast<int64_t>(static_cast<uint64_t>(one) + static_cast<uint64_t>(other));
}

class Values {
 public:
  Values(Program& program, uint32_t function, const Code& code);

  // `at` is the instruction that uses it.
  flow::Value of(const Atom& atom, uint32_t at);
  // Of the operand's first atom; integer_node if there is none.
  flow::Value of_operand(uint32_t at, size_t operand);
  // The same for an address in `space`.
  flow::Value address(uint32_t at, size_t operand, Space space);
  // The address of a parameter or result of a device function. All are passed in slots, even registers.
  flow::Value formal(uint32_t index) { return graph_.add(flow::Op::parameter, {}, index); }
  // The slot in which a call returns a register.
  flow::Value result_slot(uint32_t at, uint32_t lane);
  std::span<const Definitions::Definition> writers(const Atom& atom) const {
    return definitions_.writers(atom);
  }
  // What the atom was made from by copies, conversions and adding constants, with those in its `number`.
  Atom base_of(Atom atom) const;
  flow::Value read(uint32_t reg, uint32_t at) { return definitions_.read(reg, at); }

  // Translates every definition that has been asked for.
  void finish();

 private:
  using Definition = Definitions::Definition;

  flow::Value shared();
  flow::Value of_name(const Atom& atom);
  flow::Value of_local(uint32_t declaration);
  flow::Value product(uint32_t at, bool wide);
  void define(const Definition& definition);
  bool define_move(const Definition& definition);
  bool define_exchange(const Definition& definition);
  void define_load(const Definition& definition, const Shape& shape);
  bool define_arithmetic(const Definition& definition);

  Program& program_;
  uint32_t function_;
  uint32_t unit_;
  flow::Function& graph_;
  const Code& code_;
  Definitions definitions_;
  std::vector<flow::Value> locals_;
  std::unordered_map<uint64_t, flow::Value> result_slots_;
  flow::Value shared_ = flow::integer_node;
  // Few functions need these, so they are made on demand.
  std::optional<SharedVariables> shared_variables_;
  std::optional<Exchanges> exchanges_;
};

}  // namespace cp::policy::ptx
