#include "targets/spirv/races.hpp"

#include <algorithm>

#include "policy/llvm/access.hpp"
#include "targets/spirv/arrays.hpp"

namespace cp::spirv {
namespace {

using Names = std::set<std::string>;

class Races {
 public:
  Races(const llvm::Function& kernel, const llvm::Module& module, const llvm::ControlFlow& flow)
      : kernel_(kernel), flow_(flow), arrays_(kernel, module), references_(module), written_(flow.exit) {
    for (size_t block = 0; block < flow.exit; ++block) {
      for (const llvm::Instruction& instruction : kernel.blocks[block].instructions) {
        for (const std::string& array : written_[block].emplace_back(written_by(instruction))) {
          if (!arrays_.is_shared(array)) written_by_other_blocks_.insert(array);
        }
      }
    }
  }

  // Adds the loads that come after a write, or with `forward` false before one, with no barrier between.
  void find(bool forward, std::set<std::string, std::less<>>& loads) const {
    std::vector<Names> on_entering(flow_.exit + 1, written_by_other_blocks_);
    for (bool changed = true; changed;) {
      changed = false;
      for (size_t step = 0; step < flow_.exit; ++step) {
        const size_t block = forward ? step : flow_.exit - 1 - step;
        const Names written = pass_through(block, forward, on_entering[block], loads);
        for (const size_t next : (forward ? flow_.successors : flow_.predecessors)[block]) {
          for (const std::string& array : written) changed |= on_entering[next].insert(array).second;
        }
      }
    }
  }

 private:
  // A call may write through each pointer that it is given, and to each variable that it names.
  Names written_by(const llvm::Instruction& instruction) const {
    if (const auto access = policy::llvm::access_of(instruction))
      return access->destination ? arrays_.of(access->destination->text) : Names();
    Names written;
    if (instruction.opcode != "call" || instruction.is_call("@llvm.")) return written;
    for (const llvm::Value& operand : instruction.operands) {
      if (operand.type.starts_with("ptr")) written.merge(arrays_.of(operand.text));
    }
    for (const std::string& name : references_.from({instruction.callee})) {
      if (!references_.function(name)) written.merge(arrays_.of(name));
    }
    return written;
  }

  // Takes the arrays that may be being written at one end of the block, and returns those at the other.
  Names pass_through(size_t block, bool forward, Names written,
                     std::set<std::string, std::less<>>& loads) const {
    const auto& instructions = kernel_.blocks[block].instructions;
    const auto is_written = [&](const std::string& array) { return written.contains(array); };
    for (size_t step = 0; step < instructions.size(); ++step) {
      const size_t at = forward ? step : instructions.size() - 1 - step;
      const llvm::Instruction& instruction = instructions[at];
      if (instruction.callee == "@__cp_barrier") written = written_by_other_blocks_;
      if (instruction.opcode == "load" && !loads.contains(instruction.result) &&
          std::ranges::any_of(arrays_.of(instruction.operands.back().text), is_written))
        loads.insert(instruction.result);
      written.insert(written_[block][at].begin(), written_[block][at].end());
    }
    return written;
  }

  const llvm::Function& kernel_;
  const llvm::ControlFlow& flow_;
  Arrays arrays_;
  llvm::References references_;
  std::vector<std::vector<Names>> written_;  // By each instruction of each basic block.
  Names written_by_other_blocks_;            // Of the grid. No barrier holds those back.
};

}  // namespace

std::set<std::string, std::less<>> racing_loads(const llvm::Function& kernel, const llvm::Module& module,
                                                const llvm::ControlFlow& flow) {
  const Races races(kernel, module, flow);
  std::set<std::string, std::less<>> loads;
  for (const bool forward : {true, false}) races.find(forward, loads);
  return loads;
}

}  // namespace cp::spirv
