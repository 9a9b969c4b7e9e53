// How one thread's code nests, and how its values differ between the threads that run it in step.
#pragma once

#include <optional>

#include "targets/cpu/control_flow.hpp"

namespace cp::cpu::lockstep {

// The threads that run in step. A kernel with warp functions needs whole warps. In a piece of a row, only x
// varies.
enum class Group { warp, piece_of_row };
constexpr int lanes_in(Group group) { return group == Group::warp ? 32 : 16; }

// Whether the instruction only computes a result from its operands, and has a form for vectors.
bool is_lane_wise(const llvm::Instruction& instruction, const llvm::Module& module);
// Whether it is a load or a store that is neither volatile nor atomic.
bool is_plain_access(const llvm::Instruction& instruction);
// Whether it only tells the optimiser something about one thread.
bool is_hint(const llvm::Instruction& instruction);

// The analysis of one region. The function and the module must outlive it.
class Shapes {
 public:
  Shapes(const llvm::Function& thread, const llvm::Module& module, Group group);

  // False if the code has local arrays, a loop with two entries, or a phi, cell or switch whose type cannot
  // be a vector's element.
  bool can_run_in_step() const { return can_run_in_step_; }

  // The blocks that only lanes which have been in `block` can reach, each after those that lead to it. What
  // follows a loop is nested in the loop's header.
  const std::vector<size_t>& nested_in(size_t block) const { return nested_[block]; }
  bool is_header(size_t block) const {
    return loop_of_[block] != nullptr && loop_of_[block]->header == block;
  }
  size_t depth(size_t block) const { return loops_.place(block).size() - 1; }  // The loops around it.
  // Whether a warp's lanes stop in the block at a pause other than a barrier, for the scheduler to take over.
  bool stops(size_t block) const;
  // Whether `block` is inside the innermost loop around `other`. True if `other` is in no loop.
  bool is_in_loop_of(size_t other, size_t block) const;

  // Whether `block` is outside the loop that defines the value, which each lane may have left in another
  // round.
  bool is_left_behind(std::string_view value, size_t block) const;
  // Whether the value is used outside the loop that defines it.
  bool outlives_loop(std::string_view value) const { return outliving_.contains(value); }
  // Whether the value is certain to be the same in all lanes that run `block` together.
  bool is_uniform(std::string_view value, size_t block) const {
    return !varying_.contains(value) && !is_left_behind(value, block);
  }
  // Whether it points at one of the region's variables (regions.cpp). A thread's arrays are in %cp.private.
  bool is_cell(std::string_view pointer) const;
  // Whether a load or a store is to memory that the block has to itself.
  bool is_in_cache(const llvm::Instruction& access) const;
  // A guess at how much the value grows from one lane to the next. The code that uses it must check it.
  std::optional<int64_t> stride(std::string_view value) const;

  const llvm::Function& thread;
  const Group group;
  const ControlFlow flow;
  const Definitions definitions;

 private:
  void nest();
  void find_varying();
  bool stays_uniform(const llvm::Instruction& instruction, size_t block) const;
  std::optional<int64_t> guess_stride(const llvm::Instruction& instruction) const;
  std::optional<int64_t> address_stride(const llvm::Instruction& address) const;

  const llvm::Module& module_;
  const Loops loops_;
  bool can_run_in_step_ = true;
  std::vector<const Loops::Loop*> loop_of_;  // The innermost around each block.
  std::vector<std::vector<size_t>> nested_;
  std::map<std::string_view, size_t> block_of_;
  std::set<std::string, std::less<>> varying_;
  std::set<std::string, std::less<>> outliving_;
  std::map<std::string, std::optional<int64_t>, std::less<>> strides_;
};

}  // namespace cp::cpu::lockstep
