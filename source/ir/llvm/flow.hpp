// How control and values flow through one function of LLVM IR.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::llvm {

// A function's control-flow graph. A basic block is known by its index in the function.
class ControlFlow {
 public:
  explicit ControlFlow(const Function& function);

  size_t index(std::string_view label) const { return indices_.find(label)->second; }

  // The blocks reached from `starts` without entering one that `stops`, in the function's order.
  std::vector<size_t> reach(const std::vector<size_t>& starts,
                            const std::function<bool(size_t)>& stops) const;

  // The blocks that can be reached, each before those that it leads to, except around a loop.
  std::vector<size_t> forward_order() const;

  // For each block, the last other block that every way from the entry to it goes through. The entry has 0.
  std::vector<size_t> dominators() const;

  const size_t exit;  // The index of an imaginary block after every return.
  std::vector<std::vector<size_t>> successors;
  std::vector<std::vector<size_t>> predecessors;
  std::vector<bool> returns;  // For each block, whether a path leads to the exit. None does after a trap.
  std::vector<size_t> join;   // For each block, the first later block that is on all those paths.

 private:
  std::map<std::string, size_t, std::less<>> indices_;
};

// The loops of a function, and the order in which the lanes of a GPU's warp go through its blocks.
class Loops {
 public:
  struct Loop {
    size_t header;
    std::set<size_t> blocks;      // With the header, and those of inner loops.
    std::vector<size_t> latches;  // The blocks that branch back to the header.
  };
  // A block's position in that order: before the blocks that it leads to. A loop comes before its exits.
  using Place = std::vector<size_t>;

  explicit Loops(const ControlFlow& flow);

  const Place& place(size_t block) const { return places_[block]; }
  // The place after all blocks of the innermost loop around `block`.
  Place end_of_loop(size_t block) const;

  std::vector<Loop> list;

 private:
  std::vector<Place> places_;
};

// The instruction that gives each value of a function. It points into the function.
class Definitions {
 public:
  explicit Definitions(const Function& function);

  // Null for a parameter or a constant.
  const Instruction* find(std::string_view name) const;
  // What a pointer may be derived from by offsets, casts and choices: allocas, loads, parameters, globals.
  std::set<std::string> origins(const std::string& pointer) const;

 private:
  std::map<std::string_view, const Instruction*> instructions_;
};

size_t count_phis(const Block& block);

// Visits the local values that an instruction uses.
void for_each_use(const Instruction& instruction, const std::function<void(std::string_view)>& visit);

}  // namespace cp::llvm
