// Pauses: the places where a thread stops so that the others of its block can run.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "targets/cpu/abi.hpp"
#include "targets/cpu/merge.hpp"

namespace cp::cpu {

struct Pause {
  std::string label;  // Of the basic block where the thread goes on.
  Wait wait = Wait::barrier;
  WarpOperation operation = WarpOperation::none;
  // All threads of the block get here by themselves, so the pause is only the end of one loop over them and
  // the start of the next. At any other pause a thread records its state, and the scheduler resumes it.
  bool together = false;

  // The state of a thread that stops here, where `region` is this pause's number.
  int32_t state(size_t region) const {
    return state_of(together ? Wait::barrier : wait, static_cast<int32_t>(region));
  }
};

// Element 0 stands for the kernel's entry. Among pauses with the same Wait, the earlier is resumed first.
using Pauses = std::vector<Pause>;

// A call of one of these marks a pause. The prelude calls the barrier, and warp functions of its own.
inline constexpr std::string_view barrier_mark = "@__cp_barrier";
inline constexpr std::string_view turn_mark = "@cp.turn";
inline constexpr std::string_view round_mark = "@cp.round";  // A turn that comes after its whole loop.
inline constexpr std::string_view poll_mark = "@cp.poll";
inline constexpr std::string_view active_lanes_mark = "@__cp_warp_active";

llvm::Instruction call_of(std::string_view mark);
bool is_pause(const llvm::Instruction& instruction);

// Starts a basic block at each mark, and turns the warp functions' arguments and results into accesses to
// %cp.paused, the block's PausedThreads. The addresses in `fixed` point at memory that never changes.
Pauses split_at_pauses(llvm::Function& kernel, const std::set<std::string, std::less<>>& fixed);

}  // namespace cp::cpu
