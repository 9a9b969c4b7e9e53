#include "targets/spirv/turns.hpp"

#include <algorithm>

#include "ir/llvm/flow.hpp"
#include "policy/llvm/access.hpp"
#include "support/text.hpp"
#include "targets/clang/lane_order.hpp"
#include "targets/spirv/arrays.hpp"

namespace cp::spirv {
namespace {

using namespace clang::lane_order;

// The arrays through which lanes pass values: shared ones with any volatile access, and others with a
// volatile load and store at different places.
class Exchanges {
 public:
  Exchanges(const llvm::Function& kernel, const llvm::Module& module) : arrays_(kernel, module) {
    std::map<std::string, std::pair<Effects, std::set<std::string>>> used;  // By array, with the pointers.
    any_instruction(kernel, [&](const llvm::Instruction& instruction) {
      if (!is_volatile_access(instruction)) return false;
      const std::string& pointer = instruction.operands.back().text;
      for (const std::string& array : arrays_.of(pointer)) {
        auto& [effects, pointers] = used[array];
        effects |= instruction.opcode == "load" ? reads : writes;
        pointers.insert(pointer);
        if (arrays_.is_shared(array) || (effects == (reads | writes) && pointers.size() > 1))
          exchanged_.insert(array);
      }
      return false;
    });
  }

  bool empty() const { return exchanged_.empty(); }

  Effects effects(const llvm::Instruction& instruction) const {
    const auto access = policy::llvm::access_of(instruction);
    if (!access) return 0;
    const bool in_step = is_volatile_access(instruction);
    return (touches(access->source) ? in_step ? reads_volatile : reads : 0) |
           (touches(access->destination) ? in_step ? writes_volatile : writes : 0);
  }

 private:
  bool touches(const std::optional<llvm::Value>& pointer) const {
    return pointer && std::ranges::any_of(arrays_.of(pointer->text), [&](const std::string& array) {
             return array == Arrays::unknown || exchanged_.contains(array) ||
                    exchanged_.contains(Arrays::unknown);
           });
  }

  Arrays arrays_;
  std::set<std::string> exchanged_;
};

}  // namespace

bool is_volatile_access(const llvm::Instruction& instruction) {
  return is_one_of(instruction.opcode, {"load", "store"}) && llvm::has_word(instruction.text, "volatile");
}

void mark_turns(llvm::Function& kernel, const llvm::Module& module) {
  const Exchanges exchanges(kernel, module);
  if (exchanges.empty()) return;
  const llvm::ControlFlow flow(kernel);
  std::vector<std::set<size_t>> turns(flow.exit);
  // For each block, the effects since the last barrier. A turn orders them only for the rest of its own
  // block, since other lanes may go round that.
  std::vector<Effects> on_entering(flow.exit + 1);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t block = 0; block < flow.exit; ++block) {
      const auto& instructions = kernel.blocks[block].instructions;
      Effects since_barrier = on_entering[block];
      Effects since_turn = since_barrier;
      turns[block].clear();
      for (size_t at = 0; at < instructions.size(); ++at) {
        if (instructions[at].callee == "@__cp_barrier") since_barrier = since_turn = 0;
        const Effects effects = exchanges.effects(instructions[at]);
        if (since_turn & conflicts_of(effects)) {
          turns[block].insert(at);
          since_turn = 0;
        }
        since_turn |= effects;
        since_barrier |= effects;
      }
      for (const size_t next : flow.successors[block]) {
        changed |= (since_barrier & ~on_entering[next]) != 0;
        on_entering[next] |= since_barrier;
      }
    }
  }
  for (size_t block = 0; block < flow.exit; ++block) {
    for (auto at = turns[block].rbegin(); at != turns[block].rend(); ++at)
      insert_lines(kernel.blocks[block], *at, cat("call spir_func void ", turn_function, "()"));
  }
}

}  // namespace cp::spirv
