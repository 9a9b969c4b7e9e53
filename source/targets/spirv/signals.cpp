#include "targets/spirv/signals.hpp"

#include <algorithm>
#include <utility>

#include "ir/llvm/flow.hpp"
#include "policy/llvm/access.hpp"
#include "support/text.hpp"
#include "targets/spirv/arrays.hpp"
#include "targets/spirv/divergence.hpp"
#include "targets/spirv/turns.hpp"

namespace cp::spirv {
namespace {

using llvm::Instruction;
using Loop = llvm::Loops::Loop;
using Place = std::pair<size_t, size_t>;  // A basic block, and an instruction in it.

bool calls(const Instruction& instruction, std::string_view part) {
  return instruction.callee.find(part) != std::string::npos;
}

// Whether its result can show what another thread has just written.
bool reads_afresh(const Instruction& instruction) {
  return !instruction.result.empty() &&
         (is_volatile_access(instruction) || calls(instruction, "__spirv_Atomic"));
}

class Signals {
 public:
  Signals(const llvm::Function& kernel, const llvm::Module& module, bool (*is_pause)(const Instruction&))
      : kernel_(kernel),
        is_pause_(is_pause),
        flow_(kernel),
        definitions_(kernel),
        arrays_(kernel, module),
        references_(module) {}

  std::set<Place> turns() const {
    std::set<Place> turns;
    bool may_spin = any_instruction(kernel_, [&](const Instruction& call) { return calls_a_reader(call); });
    const auto is_join = [&](const Instruction& each) { return joins_whole_warp(each); };
    for (const Loop& loop : llvm::Loops(flow_).list) {
      may_spin |= can_repeat_without(loop, is_join) && may_wait(loop);
      if (can_repeat_without(loop, is_pause_) && waits(loop))
        turns.emplace(loop.header, count_phis(kernel_.blocks[loop.header]));
    }
    if (!may_spin) turns.merge(fences_after_stores());
    return turns;
  }

 private:
  const std::vector<Instruction>& code(size_t block) const { return kernel_.blocks[block].instructions; }

  // A function that was not inlined may hold a loop, or be the read of one.
  bool calls_a_reader(const Instruction& call) const {
    return call.opcode == "call" &&
           std::ranges::any_of(references_.from({call.callee}), [&](const std::string& name) {
             const llvm::Function* function = references_.function(name);
             return function && any_instruction(*function, reads_afresh);
           });
  }

  bool can_repeat_without(const Loop& loop, const auto& is_stop) const {
    const auto stops = [&](size_t block) {
      return !loop.blocks.contains(block) || std::ranges::any_of(code(block), is_stop);
    };
    return std::ranges::binary_search(flow_.reach(flow_.successors[loop.header], stops), loop.header);
  }

  // A compare-and-swap that expects what the last round found ends whatever other threads do.
  bool is_retry(const Instruction& instruction) const {
    if (!calls(instruction, "__spirv_AtomicCompareExchange")) return false;
    const Instruction* expected = definitions_.find(instruction.operands.back().text);
    return expected && expected->opcode == "phi";
  }

  bool may_wait(const Loop& loop) const {
    return std::ranges::any_of(loop.blocks, [&](size_t block) {
      return std::ranges::any_of(code(block), [&](const Instruction& each) {
        return is_fence(each) || (reads_afresh(each) && !is_retry(each));
      });
    });
  }

  // Whether leaving the loop depends on a fresh read whose operands are the same in each round.
  bool waits(const Loop& loop) const {
    std::set<std::string_view> inside;
    std::vector<const Instruction*> pending;
    for (const size_t block : loop.blocks) {
      for (const Instruction& each : code(block)) inside.insert(each.result);
      const auto is_outside = [&](size_t next) { return !loop.blocks.contains(next); };
      if (std::ranges::any_of(flow_.successors[block], is_outside)) pending.push_back(&code(block).back());
    }
    for (std::set<std::string_view> unseen = inside; !pending.empty();) {
      const Instruction& instruction = *pending.back();
      pending.pop_back();
      bool varies = false;
      for_each_use(instruction, [&](std::string_view name) {
        varies |= inside.contains(name);
        if (unseen.erase(name)) pending.push_back(definitions_.find(name));
      });
      if (reads_afresh(instruction) && !varies) return true;
    }
    return false;
  }

  // Whether it writes, outside the thread's own variables, at an address that may differ between lanes.
  bool stores_by_lane(const Instruction& instruction) const {
    std::optional<llvm::Value> pointer;
    if (const auto access = policy::llvm::access_of(instruction)) {
      pointer = access->destination;
    } else if (calls(instruction, "__spirv_Atomic") && !calls(instruction, "__spirv_AtomicLoad")) {
      pointer = instruction.operands[0];
    }
    return pointer && !arrays_.of(pointer->text).empty() && !is_common_to_block(pointer->text, definitions_);
  }

  bool joins_whole_warp(const Instruction& instruction) const {
    return instruction.callee == "@__cp_barrier" ||
           (is_pause_(instruction) && !instruction.operands.empty() && instruction.operands[0].text == "-1");
  }

  std::set<Place> fences_after_stores() const {
    std::set<Place> fences;
    // For each block, whether lanes may have stored since the whole warp last met. A turn orders those stores
    // only for the rest of its own block, since other lanes may go round that.
    std::vector<bool> on_entering(flow_.exit + 1);
    for (bool changed = true; changed;) {
      changed = false;
      for (size_t block = 0; block < flow_.exit; ++block) {
        bool since_meeting = on_entering[block];
        bool since_turn = since_meeting;
        for (size_t at = 0; at < code(block).size(); ++at) {
          const Instruction& each = code(block)[at];
          if (is_fence(each) && std::exchange(since_turn, false)) fences.emplace(block, at);
          if (joins_whole_warp(each)) since_meeting = since_turn = false;
          if (stores_by_lane(each)) since_meeting = since_turn = true;
        }
        for (const size_t next : flow_.successors[block]) {
          if (since_meeting && !on_entering[next]) changed = on_entering[next] = true;
        }
      }
    }
    return fences;
  }

  const llvm::Function& kernel_;
  bool (*is_pause_)(const Instruction&);
  llvm::ControlFlow flow_;
  llvm::Definitions definitions_;
  Arrays arrays_;
  llvm::References references_;
};

}  // namespace

bool is_fence(const llvm::Instruction& instruction) { return calls(instruction, "__spirv_MemoryBarrier"); }

void mark_signals(llvm::Function& kernel, const llvm::Module& module,
                  bool (*is_pause)(const llvm::Instruction&)) {
  const std::set<Place> turns = Signals(kernel, module, is_pause).turns();
  for (auto turn = turns.rbegin(); turn != turns.rend(); ++turn)
    insert_lines(kernel.blocks[turn->first], turn->second, cat("call spir_func void ", turn_function, "()"));
}

}  // namespace cp::spirv
