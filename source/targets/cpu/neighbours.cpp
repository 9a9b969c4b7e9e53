#include "targets/cpu/neighbours.hpp"

#include <algorithm>
#include <charconv>
#include <functional>

#include "targets/cpu/context.hpp"
#include "targets/cpu/control_flow.hpp"
#include "targets/cpu/pauses.hpp"

namespace cp::cpu {
namespace {

// An address or index as a sum of values, each with a factor. The arithmetic wraps around.
struct Sum {
  std::map<std::string, uint32_t> terms;
  uint32_t constant = 0;
  uint32_t lane_stride = 0;  // Its growth from one lane to the next, as far as that is known.
  std::string variable;      // The shared variable that it points into, if any.

  Sum& add(const Sum& other, uint32_t factor = 1) {
    for (const auto& [name, times] : other.terms) {
      terms[name] += times * factor;
      if (terms[name] == 0) terms.erase(name);
    }
    constant += other.constant * factor;
    lane_stride += other.lane_stride * factor;
    return *this;
  }
};

class Sums {
 public:
  Sums(const llvm::Function& kernel, const llvm::Module& module) : module_(module), definitions_(kernel) {}

  const Sum& of(const std::string& value, int depth = 0) {
    if (const auto known = sums_.find(value); known != sums_.end()) return known->second;
    return sums_[value] = compute(value, depth);
  }

 private:
  static constexpr int deepest = 32;

  Sum compute(const std::string& value, int depth) {
    if (int64_t number = 0;
        std::from_chars(value.data(), value.data() + value.size(), number).ec == std::errc())
      return {.constant = static_cast<uint32_t>(number)};
    Sum itself{.terms = {{value, 1}}, .lane_stride = value == thread_id.value(0)};
    const llvm::Instruction* definition = definitions_.find(value);
    if (definition == nullptr || depth == deepest) return itself;
    const std::string& opcode = definition->opcode;
    const auto operand = [&](size_t index) { return of(definition->operands[index].text, depth + 1); };
    if (is_one_of(opcode, {"bitcast", "zext", "sext", "trunc", "freeze"})) return operand(0);
    if (opcode == "getelementptr") {
      if (!is_shared_memory(definition->operands[0].text)) return element(*definition, depth);
      return {.variable = value};
    }
    if (definition->operands.size() != 2) return itself;
    if (opcode == "add" || (opcode == "or" && llvm::has_word(definition->text, "disjoint")))
      return operand(0).add(operand(1));
    if (opcode == "sub") return operand(0).add(operand(1), -1);
    // Lane t ^ d is a neighbour of lane t, so the result counts as t plus an unknown distance.
    if (opcode == "xor") return operand(operand(0).lane_stride != 0 ? 0 : 1).add(itself);
    const auto number = parse_number(definition->operands[1].text);
    if (number && opcode == "mul") return Sum().add(operand(0), *number);
    if (number < 32 && number && opcode == "shl") return Sum().add(operand(0), 1U << *number);
    // t % 32 and t & 31 grow with t, inside a warp.
    if (number && (is_one_of(opcode, {"urem", "srem"}) || (opcode == "and" && *number % 2 == 1)))
      itself.lane_stride = operand(0).lane_stride;
    return itself;
  }

  Sum element(const llvm::Instruction& address, int depth) {
    Sum sum = of(address.operands[0].text, depth + 1);
    std::string type = cat("[0 x ", address.type, ']');
    for (size_t i = 1; i < address.operands.size(); ++i) {
      const Sum& index = of(address.operands[i].text, depth + 1);
      const bool fixed = index.terms.empty();
      auto [member, bytes] = module_.member(type, fixed ? index.constant : 1);
      if (fixed) sum.constant += bytes;
      if (!fixed) sum.add(index, bytes);
      type = std::move(member);
    }
    return sum;
  }

  const llvm::Module& module_;
  Definitions definitions_;
  std::map<std::string, Sum> sums_;
};

// Whether a thread's `load` is where another lane of its warp has its `store`: below 0 for an earlier lane,
// above 0 for a later one, and 0 for neither. A distance that is not constant is taken to be short.
int direction(const Sum& load, const Sum& store) {
  const auto stride = static_cast<int32_t>(store.lane_stride);
  if (stride <= 0 || load.variable != store.variable || load.lane_stride != store.lane_stride) return 0;
  const Sum distance = Sum(load).add(store, -1);
  auto bytes = static_cast<int32_t>(distance.constant);
  if (distance.terms.size() == 1 && !store.terms.contains(distance.terms.begin()->first)) {
    bytes = static_cast<int32_t>(distance.terms.begin()->second);
    return bytes == stride || bytes == -stride ? bytes : 0;
  }
  const int32_t lanes = bytes / stride;
  return distance.terms.empty() && bytes % stride == 0 && lanes > -32 && lanes < 32 ? lanes : 0;
}

// The addresses in shared memory that a thread has used lately.
struct Recent {
  std::set<const Sum*> loads;
  std::set<const Sum*> stores;

  // Returns whether anything was new.
  bool merge(const Recent& other) {
    const size_t before = loads.size() + stores.size();
    loads.insert(other.loads.begin(), other.loads.end());
    stores.insert(other.stores.begin(), other.stores.end());
    return loads.size() + stores.size() != before;
  }
};

const std::string* pointer_of(const llvm::Instruction& instruction) {
  return is_one_of(instruction.opcode, {"load", "store"}) ? &instruction.operands.back().text : nullptr;
}

// Calls `visit` for each load and store of shared memory, with its address and the accesses that may have
// come since an instruction that `separates`.
void for_each_access(const llvm::Function& kernel, Sums& sums, bool (*separates)(const llvm::Instruction&),
                     const std::function<void(const Sum&, bool loads, const Recent&)>& visit) {
  const ControlFlow flow(kernel);
  std::vector<Recent> on_entering(flow.exit + 1);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t block = 0; block < flow.exit; ++block) {
      Recent recent = on_entering[block];
      for (const llvm::Instruction& instruction : kernel.blocks[block].instructions) {
        if (separates(instruction)) recent = {};
        const std::string* pointer = pointer_of(instruction);
        if (pointer == nullptr || sums.of(*pointer).variable.empty()) continue;
        const bool loads = instruction.opcode == "load";
        visit(sums.of(*pointer), loads, recent);
        (loads ? recent.loads : recent.stores).insert(&sums.of(*pointer));
      }
      for (const size_t next : flow.successors[block])
        changed |= on_entering[next].merge(recent) && next <= block;
    }
  }
}

bool is_barrier(const llvm::Instruction& instruction) {
  return is_pause(instruction) && pause_of(instruction).wait == Wait::barrier;
}

}  // namespace

bool warps_overwrite_shared_results(const llvm::Function& kernel, const llvm::Module& module) {
  Sums sums(kernel, module);
  bool found = false;
  for_each_access(kernel, sums, is_barrier, [&](const Sum& address, bool loads, const Recent& recent) {
    if (loads || address.terms.empty() || address.lane_stride != 0) return;
    found |= std::ranges::any_of(recent.loads, [&](const Sum* load) {
      const bool by_lane_alone = load->terms.size() == 1 && load->lane_stride != 0;
      return load->variable == address.variable && (load->terms.empty() || by_lane_alone);
    });
  });
  return found;
}

std::set<std::string> pointers_shared_by_neighbours(const llvm::Function& kernel,
                                                    const llvm::Module& module) {
  Sums sums(kernel, module);
  const bool never_pauses = !any_instruction(kernel, is_pause);
  std::set<std::string> variables;
  for_each_access(kernel, sums, is_pause, [&](const Sum& address, bool loads, const Recent& recent) {
    const auto conflicts = [&](const Sum* earlier) {
      // Threads run in rising order, so a load from a later lane's element already precedes its store.
      if (!loads) return direction(*earlier, address) < 0;
      const bool crosses = earlier->variable == address.variable && earlier->lane_stride != 0 &&
                           earlier->lane_stride != address.lane_stride;
      return direction(address, *earlier) != 0 || (never_pauses && crosses);
    };
    if (std::ranges::any_of(loads ? recent.stores : recent.loads, conflicts))
      variables.insert(address.variable);
  });

  std::set<std::string> pointers;
  any_instruction(kernel, [&](const llvm::Instruction& instruction) {
    const std::string* pointer = pointer_of(instruction);
    if (pointer != nullptr && variables.contains(sums.of(*pointer).variable)) pointers.insert(*pointer);
    return false;
  });
  return pointers;
}

}  // namespace cp::cpu
