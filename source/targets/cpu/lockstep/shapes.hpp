// How one thread's code nests, and how its values differ between the lanes of a warp that run it in step.
#pragma once

#include <optional>

#include "targets/cpu/control_flow.hpp"

namespace cp::cpu::lockstep {

// Whether the instruction only computes a result from its operands, and has a form for vectors.
bool is_lane_wise(const llvm::Instruction& instruction, const llvm::Module& module);
// Whether it is a load or a store that is neither volatile nor atomic.
bool is_plain_access(const llvm::Instruction& instruction);
// Whether the block stops its lanes at a pause other than a barrier, where the scheduler must take over.
bool stops(const llvm::Block& block);

// It points into the function.
class Shapes {
 public:
  Shapes(const llvm::Function& thread, const llvm::Module& module);

  // False if a loop has two entries, or ways meet with a value that cannot be a vector.
  bool can_run_in_step() const { return can_run_in_step_; }

  // The blocks that only lanes which have been in `block` can reach, each after those that lead to it. What
  // follows a loop is nested in the loop's header.
  const std::vector<size_t>& nested_in(size_t block) const { return nested_[block]; }
  bool is_header(size_t block) const {
    return loop_of_[block] != nullptr && loop_of_[block]->header == block;
  }
  // Whether `block` is in the innermost loop around `other`, or there is no such loop.
  bool is_in_loop_of(size_t other, size_t block) const;

  // Whether `block` is outside the loop that defines the value, which each lane may have left in another
  // round.
  bool is_left_behind(std::string_view value, size_t block) const;
  // Whether a block that uses the value is so.
  bool outlives_loop(std::string_view value) const { return outliving_.contains(value); }
  // Whether the value is certain to be the same in all lanes that run `block` together.
  bool is_uniform(std::string_view value, size_t block) const {
    return !varying_.contains(value) && !is_left_behind(value, block);
  }
  // Whether it points at one of the region's variables (regions.cpp). A thread's arrays are in %cp.private.
  bool is_cell(std::string_view pointer) const;
  // A guess at how much the value grows from one lane to the next. The code that uses it must check it.
  std::optional<int64_t> stride(std::string_view value) const;

  const ControlFlow flow;
  const Definitions definitions;

 private:
  void nest();
  void find_varying();
  bool stays_uniform(const llvm::Instruction& instruction, size_t block) const;
  std::optional<int64_t> guess_stride(const llvm::Instruction& instruction) const;
  std::optional<int64_t> address_stride(const llvm::Instruction& address) const;

  const llvm::Function& thread_;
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
