#include "policy/ptx/tensor_maps.hpp"

namespace cp::policy::ptx {
namespace {

using flow::Op;
using flow::Value;

// Adds an alternative to a value that may not have one yet.
void include(flow::Function& graph, Value& value, Value alternative) {
  value = value == flow::integer_node ? alternative : graph.add(Op::merge, {value, alternative});
}

using Position = std::pair<uint32_t, uint32_t>;  // Block and instruction.

// A map in shared memory, which may serve for several in turn.
struct Draft {
  std::map<Position, Value> uses;  // The pointer that it is given there; integer_node where it is copied.
  Value any = flow::integer_node;  // All those pointers.
};

// The pointers that the draft was given since it was last copied; integer_node if there is none. One
// thread gives it a pointer while the others branch around that, so a way without one does not count.
Value latest(const Code& code, flow::Function& graph, const Draft& draft, Position copy) {
  constexpr size_t most_blocks = 256;
  Value tensor = flow::integer_node;
  std::set<uint32_t> seen;
  for (std::vector<Position> open{copy}; !open.empty();) {
    const Position end = open.back();
    open.pop_back();
    bool copied = false;
    for (auto use = std::make_reverse_iterator(draft.uses.lower_bound(end));
         !copied && use != draft.uses.rend() && use->first.first == end.first; ++use) {
      copied = use->second == flow::integer_node;
      if (!copied) include(graph, tensor, use->second);
    }
    if (copied) continue;
    if (seen.size() + code.predecessors[end.first].size() > most_blocks) return flow::integer_node;
    for (const uint32_t block : code.predecessors[end.first])
      if (seen.insert(block).second) open.emplace_back(block, UINT32_MAX);
  }
  return tensor;
}

}  // namespace

TensorMaps::TensorMaps(const Code& code, Values& values, flow::Function& graph)
    : code_(code), values_(values), graph_(graph) {
  const auto is = [&](uint32_t at, std::string_view qualifier) {
    const Instruction& instruction = code.instructions[at];
    return instruction.name == "tensormap" && code.has(instruction, qualifier) &&
           code.operand(instruction, 0).size() == 1 && code.operand(instruction, 1).size() == 1;
  };
  const auto place_in = [&](uint32_t at, size_t operand) {
    return place_of(code.operand(code.instructions[at], operand)[0]);
  };
  std::map<Place, Draft> drafts;
  Value any_draft = flow::integer_node;  // A draft's address may be spelt in two ways.
  for (uint32_t at = 1; at < code.instructions.size(); ++at) {
    const uint32_t block = code.instructions[at].block;
    if (is(at, ".cp_fenceproxy")) drafts[place_in(at, 1)].uses[{block, at}] = flow::integer_node;
    if (!is(at, ".global_address")) continue;
    const Value tensor = graph.add(Op::pointer, {values.of_operand(at, 1)});
    Draft& draft = drafts[place_in(at, 0)];
    draft.uses[{block, at}] = tensor;
    include(graph, draft.any, tensor);
    const Space space = Shape(code, code.instructions[at]).space;
    if (space != Space::global) include(graph, any_draft, tensor);
    if (space != Space::shared) add(at, tensor, true);
  }
  if (any_draft == flow::integer_node) return;
  for (const auto& [place, draft] : drafts) {
    for (const auto& [position, given] : draft.uses) {
      if (given != flow::integer_node) continue;
      Value tensor = latest(code, graph, draft, position);
      if (tensor == flow::integer_node) tensor = draft.any;
      const bool sure =
          tensor != flow::integer_node && is_fixed(code.operand(code.instructions[position.second], 1)[0]);
      add(position.second, sure ? tensor : any_draft, sure);
    }
  }
}

TensorMaps::Place TensorMaps::place_of(const Atom& address) const {
  const Atom base = values_.base_of(address);
  if (base.kind == Atom::Kind::outer) return {base.kind, 0, code_.names[base.index], base.number};
  return {base.kind, base.index, "", base.number};
}

// A register that is written in several places may be another address each time.
bool TensorMaps::is_fixed(const Atom& address) const {
  return values_.writers(values_.base_of(address)).size() < 2;
}

// The instruction writes a map to the address that is its first operand. It is of `tensor` if `sure`, and
// otherwise may be.
void TensorMaps::add(uint32_t at, Value tensor, bool sure) {
  const Atom& address = code_.operand(code_.instructions[at], 0)[0];
  include(graph_, built_[place_of(address)], tensor);
  if (!sure || !is_fixed(address)) unsure_.insert(place_of(address));
  graph_.tensor_maps.push_back({values_.address(at, 0, Space::global), tensor});
}

Value TensorMaps::tensor_of(const Atom& address) {
  constexpr size_t most_places = 64;
  if (built_.empty()) return flow::integer_node;
  Value tensor = flow::integer_node;
  // A pipelined loop hands a map's address from one register to the next.
  std::set<Place> seen;
  for (std::vector<Atom> open{address}; !open.empty();) {
    const Atom base = values_.base_of(open.back());
    open.pop_back();
    const Place place = place_of(base);
    if (base.kind == Atom::Kind::constant || !seen.insert(place).second) continue;
    if (unsure_.contains(place)) return flow::integer_node;
    if (const auto found = built_.find(place); found != built_.end()) {
      include(graph_, tensor, found->second);
      continue;
    }
    if (base.kind != Atom::Kind::reg || seen.size() + values_.writers(base).size() > most_places)
      return flow::integer_node;
    for (const Definitions::Definition& writer : values_.writers(base)) {
      const Instruction& copy = code_.instructions[writer.instruction];
      if (!is_one_of(copy.name, {"mov", "cvta", "selp"})) return flow::integer_node;
      for (Atom source : code_.atoms(copy)) {
        source.number = wrapping_sum(source.number, base.number);
        if (source.operand == 1 || source.operand == 2) open.push_back(source);
      }
    }
  }
  return tensor;
}

}  // namespace cp::policy::ptx
