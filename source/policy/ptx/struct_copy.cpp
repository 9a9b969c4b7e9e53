#include "policy/ptx/struct_copy.hpp"

namespace cp::policy::ptx {
namespace {

// An address that walks through memory: `base + index`, or a register that starts at `base` and grows.
struct Walk {
  Atom base;
  uint32_t at = 0;  // The instruction that reads `base`.
  Atom step;        // The index register, or the constant that is added.
};

std::optional<Walk> find_walk(const Code& code, const Values& values, const Atom& address) {
  const auto writers = values.writers(address);
  if (writers.empty() || writers.size() > 2) return std::nullopt;
  const Instruction& last = code.instructions[writers.back().instruction];
  if (last.name != "add" || last.atoms != 3) return std::nullopt;
  const std::span<const Atom> sum = code.atoms(last);
  if (writers.size() == 1) {
    if (sum[2].kind != Atom::Kind::reg) return std::nullopt;
    return Walk{sum[1], writers[0].instruction, sum[2]};
  }
  if (sum[1].kind != Atom::Kind::reg || sum[1].index != address.index || sum[2].kind != Atom::Kind::constant)
    return std::nullopt;
  const Instruction& first = code.instructions[writers[0].instruction];
  const std::span<const Atom> start = code.atoms(first);
  if (first.name == "mov" && start.size() == 2) return Walk{start[1], writers[0].instruction, sum[2]};
  if (first.name != "add" || start.size() != 3 || start[2].kind != Atom::Kind::constant) return std::nullopt;
  Atom base = start[1];
  base.number = start[2].number;
  return Walk{base, writers[0].instruction, sum[2]};
}

// The parameter whose address the atom is.
const Declaration* find_parameter(const Code& code, const Values& values, Atom atom) {
  constexpr int most_moves = 4;
  for (int moves = 0; moves < most_moves && values.writers(atom).size() == 1; ++moves) {
    const Instruction& move = code.instructions[values.writers(atom)[0].instruction];
    if (move.name != "mov" || move.atoms != 2) break;
    atom = code.atoms(move)[1];
  }
  return atom.kind == Atom::Kind::local ? &code.declarations[atom.index] : nullptr;
}

}  // namespace

bool translate_struct_copy(const Code& code, Values& values, flow::Function& graph, uint32_t at) {
  const std::span<const Atom> store = code.atoms(code.instructions[at]);
  if (store.size() < 2 || values.writers(store[1]).size() != 1) return false;
  const uint32_t load_at = values.writers(store[1])[0].instruction;
  const Instruction& load = code.instructions[load_at];
  if (load.name != "ld" || code.operand(load, 1).empty()) return false;
  const Shape stored(code, code.instructions[at]);
  const Shape loaded(code, load);
  if (loaded.space != Space::param || loaded.bits != stored.bits) return false;
  const Atom& source = code.operand(load, 1)[0];

  // Both sides in step: every field keeps its offset.
  const std::optional<Walk> to = find_walk(code, values, store[0]);
  const std::optional<Walk> from = find_walk(code, values, source);
  if (to && from && store[0].number == source.number && to->step.kind == from->step.kind &&
      to->step.index == from->step.index && to->step.number == from->step.number) {
    if (const Declaration* parameter = find_parameter(code, values, from->base)) {
      graph.copy(values.of(to->base, to->at), values.of(from->base, from->at), parameter->size);
      return true;
    }
  }
  if (stored.bits >= 64 || (source.kind == Atom::Kind::local && !code.declarations[source.index].array))
    return false;
  // Each piece stands for the pointer that may start there.
  const int64_t lane = values.writers(store[1])[0].lane;
  const flow::Value word =
      graph.add(flow::Op::load, {values.address(load_at, 1, Space::param)}, lane * loaded.bits / 8);
  graph.add(flow::Op::store, {values.address(at, 0, stored.space), word});
  return true;
}

}  // namespace cp::policy::ptx
