#include "targets/cpu/yields.hpp"

#include <algorithm>
#include <tuple>

#include "targets/cpu/context.hpp"
#include "targets/cpu/control_flow.hpp"

namespace cp::cpu {
namespace {

constexpr uint64_t long_stride = 32;
constexpr size_t most_blocks = 2000;  // Finding loops takes quadratic time.

using Blocks = std::vector<size_t>;                                   // Sorted indices.
using Inside = std::map<std::string_view, const llvm::Instruction*>;  // A loop's instructions, by result.

bool holds(const Blocks& blocks, size_t block) { return std::ranges::binary_search(blocks, block); }

// A phi that grows by the same amount in each round.
struct Counter {
  std::string name;
  std::string start;
  llvm::Value step;
  std::string element;  // What a pointer steps over; empty for an integer.

  std::string from_round() const {
    const std::string round = llvm::name_of('%', llvm::symbol_of(name) + ".cp.round");
    const std::string travel = llvm::name_of('%', llvm::symbol_of(name) + ".cp.travel");
    const std::string& type = step.type;
    return cat(round, type == "i64" ? " = bitcast" : " = trunc", " i64 %cp.round to ", type, '\n', travel,
               " = mul ", type, ' ', round, ", ", step.text, '\n', name, " = ",
               element.empty() ? cat("add ", type, ' ', start, ", ")
                               : cat("getelementptr ", element, ", ptr ", start, ", ", type, ' '),
               travel, '\n');
  }
};

struct Yield {
  std::string label;
  size_t ahead;  // How many blocks can follow it before a pause; the more, the earlier it is.
  std::vector<Counter> counters;
};

// Finds the strided loops that lie between a kernel's pauses, and the places where they should yield.
class LoopFinder {
 public:
  LoopFinder(const llvm::Function& kernel, const Pauses& pauses) : kernel_(kernel), flow_(kernel) {
    for (const Pause& pause : pauses) resumes_.insert(flow_.index(pause.label));
    for (size_t block = 0; block < flow_.exit; ++block) after_.push_back(reach_from(block, flow_.exit));
  }

  std::vector<Yield> yields() const {
    std::vector<Yield> found;
    const auto add = [&](size_t block, std::vector<Counter> counters) {
      const std::string& label = kernel_.blocks[block].label;
      auto known = std::ranges::find(found, label, &Yield::label);
      if (known == found.end())
        known = found.insert(known, {label, after_[block].size() + !holds(after_[block], block)});
      if (!counters.empty()) known->counters = std::move(counters);
    };
    for (size_t header = 0; header < flow_.exit; ++header) {
      const Blocks loop = simple_loop(header);
      std::vector<Counter> counters = strided_counters(header, loop);
      if (counters.empty()) continue;
      add(header, std::move(counters));
      // What follows the loop stays out of its region, where it could prevent vectorisation.
      for (const size_t block : loop) {
        for (const size_t next : flow_.successors[block]) {
          if (!holds(loop, next) && has_work(next) && !holds(after_[next], next)) add(next, {});
        }
      }
    }
    std::ranges::stable_sort(found, std::greater(), &Yield::ahead);
    return found;
  }

 private:
  Blocks reach_from(size_t block, size_t avoided) const {
    return flow_.reach(flow_.successors[block],
                       [&](size_t other) { return other == avoided || resumes_.contains(other); });
  }

  bool has_work(size_t block) const {
    const auto& instructions = kernel_.blocks[block].instructions;
    const bool only_leaves = count_phis(kernel_.blocks[block]) + 1 == instructions.size();
    return flow_.returns[block] && !(only_leaves && after_[block].empty());
  }

  // The blocks of the loop, if `header` is its only entry and it is neither inside nor around another. All
  // the threads in such a loop are in the same round.
  Blocks simple_loop(size_t header) const {
    Blocks loop;
    std::ranges::copy_if(after_[header], std::back_inserter(loop),
                         [&](size_t block) { return holds(after_[block], header); });
    const auto spoils = [&](size_t block) {
      const auto outside = [&](size_t from) { return !holds(loop, from); };
      return block != header && (std::ranges::any_of(flow_.predecessors[block], outside) ||
                                 holds(reach_from(block, header), block));
    };
    return std::ranges::any_of(loop, spoils) ? Blocks() : loop;
  }

  // The loop's counters, or none unless one of them takes long strides.
  std::vector<Counter> strided_counters(size_t header, const Blocks& loop) const {
    Inside inside;
    for (const size_t block : loop) {
      for (const llvm::Instruction& instruction : kernel_.blocks[block].instructions)
        inside[instruction.result] = &instruction;
    }
    std::vector<Counter> counters;
    bool strides = false;
    for (const llvm::Instruction& phi : kernel_.blocks[header].instructions) {
      if (phi.opcode != "phi" || phi.labels.size() != 2) continue;
      const size_t again = holds(loop, flow_.index(phi.labels[1])) ? 1 : 0;
      const auto next = inside.find(phi.operands[again].text);
      if (next == inside.end() || holds(loop, flow_.index(phi.labels[1 - again]))) continue;
      const auto& [opcode, operands] = std::tie(next->second->opcode, next->second->operands);
      if ((opcode != "add" && opcode != "getelementptr") || operands.size() != 2) continue;
      const std::string read = as_read(phi.result, inside);
      const size_t own = operands[0].text == read ? 0 : 1;
      const llvm::Value& step = operands[1 - own];
      if (operands[own].text != read || inside.contains(step.text) || (own == 1 && opcode != "add") ||
          (step.type != "i64" && (step.type != "i32" || opcode != "add")) || phi.type.starts_with('<')) {
        continue;
      }
      counters.push_back({phi.result, phi.operands[1 - again].text, step, next->second->type});
      strides = strides || is_long(step.text) || is_scaled(phi.result, inside);
    }
    return strides ? counters : std::vector<Counter>();
  }

  // A 32-bit counter with a 64-bit step becomes a 64-bit phi that is read only through its low half. Gives
  // the value so read, or else the phi.
  std::string as_read(const std::string& phi, const Inside& inside) const {
    const auto only_user = [&](const std::string& name) {
      std::vector<const llvm::Instruction*> users;
      for (const llvm::Block& block : kernel_.blocks) {
        for (const llvm::Instruction& each : block.instructions) {
          for_each_use(each, [&](std::string_view used) {
            if (used == name) users.push_back(&each);
          });
        }
      }
      return users.size() == 1 && inside.contains(users[0]->result) ? users[0] : nullptr;
    };
    const auto is = [](const llvm::Instruction* user, std::string_view opcode, std::string_view operand) {
      return user != nullptr && user->opcode == opcode && user->operands.back().text == operand;
    };
    const llvm::Instruction* user = only_user(phi);
    if (is(user, "and", "4294967295")) return user->result;
    user = is(user, "shl", "32") ? only_user(user->result) : nullptr;
    return is(user, "ashr", "32") ? user->result : phi;
  }

  static bool is_long(std::string_view step) {
    return step.starts_with('%') || parse_number(step) >= long_stride;
  }

  // Whether the loop multiplies the counter by a long stride, as k is multiplied in b[k * n + column].
  static bool is_scaled(const std::string& counter, const Inside& inside) {
    const auto is_counter = [&](const std::string& name) {
      const auto cast = inside.find(name);
      return name == counter ||
             (cast != inside.end() && cast->second->opcode != "load" && cast->second->operands.size() == 1 &&
              cast->second->operands[0].text == counter);
    };
    return std::ranges::any_of(inside, [&](const auto& entry) {
      const auto& operands = entry.second->operands;
      const auto scales = [&](size_t side) {
        return is_counter(operands[side].text) && is_long(operands[1 - side].text) &&
               !inside.contains(operands[1 - side].text);
      };
      return entry.second->opcode == "mul" && operands.size() == 2 && (scales(0) || scales(1));
    });
  }

  const llvm::Function& kernel_;
  ControlFlow flow_;
  std::set<size_t> resumes_;
  std::vector<Blocks> after_;
};

}  // namespace

void add_yields(llvm::Function& kernel, Pauses& pauses) {
  if (kernel.blocks.size() > most_blocks) return;
  for (const Yield& yield : LoopFinder(kernel, pauses).yields()) {
    const size_t index =
        std::ranges::find(kernel.blocks, yield.label, &llvm::Block::label) - kernel.blocks.begin();
    std::string counters;
    for (const Counter& counter : yield.counters) {
      std::erase_if(kernel.blocks[index].instructions,
                    [&](const auto& phi) { return phi.result == counter.name; });
      counters += counter.from_round();
    }
    pauses.push_back({cat("%cp.yield.", pauses.size()), Wait::yield});
    kernel.split_block(index, count_phis(kernel.blocks[index]), pauses.back().label);
    insert_lines(kernel.blocks[index + 1], 0, counters);
  }
}

}  // namespace cp::cpu
