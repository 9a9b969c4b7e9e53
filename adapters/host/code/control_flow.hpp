// How a kernel's control and values differ between the threads of a block.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "merge.hpp"

namespace cp::host {

// Blocks are known by their index in the function.
class ControlFlow {
 public:
  explicit ControlFlow(const ir::Function& function);

  size_t index(std::string_view label) const { return indices_.find(label)->second; }

  // The blocks reached from `starts` without entering one that `stops`, in the function's order.
  std::vector<size_t> reach(const std::vector<size_t>& starts,
                            const std::function<bool(size_t)>& stops) const;

  const size_t exit;  // Stands after every return.
  std::vector<std::vector<size_t>> successors;
  std::vector<std::vector<size_t>> predecessors;
  std::vector<bool> returns;  // Whether a path leads to the exit. A failed assertion's does not.
  std::vector<size_t> join;   // The first block on every such path.

 private:
  std::map<std::string, size_t, std::less<>> indices_;
};

// Which values and blocks may differ between threads.
class Divergence {
 public:
  // `sources` differ from the start. The addresses in `fixed` point at memory that never changes.
  Divergence(const ir::Function& function, const ControlFlow& flow,
             std::set<std::string, std::less<>> sources, const std::set<std::string, std::less<>>& fixed);

  bool varies(std::string_view name) const { return varying_.contains(name); }
  bool varies(const ir::Instruction& instruction) const;
  // Whether only some of the threads may get there.
  bool is_divergent(size_t block) const { return divergent_[block]; }
  // Whether repeating it gives the same result and has no other effect.
  bool is_pure(const ir::Instruction& instruction) const;

 private:
  void diverge_after(size_t block, const ControlFlow& flow);

  std::set<std::string, std::less<>> varying_;
  const std::set<std::string, std::less<>>& fixed_;
  std::vector<bool> divergent_;
  std::vector<bool> merges_;  // Threads may arrive from different blocks.
};

// Visits the local values that an instruction uses.
void for_each_use(const ir::Instruction& instruction, const std::function<void(std::string_view)>& visit);

// For each of `blocks`, the instructions' results that are needed on entering it.
std::vector<std::set<std::string>> live_values(const ir::Function& function, const ControlFlow& flow,
                                               const std::vector<size_t>& blocks);

}  // namespace cp::host
