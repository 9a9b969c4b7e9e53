// Pauses: the places where a thread stops so that the others of its block can run.
#pragma once

#include <optional>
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
  // Whether all threads of the block get here together, so that the pause only ends one loop over them and
  // starts the next. At any other pause a thread records its state, and the scheduler resumes it.
  bool together = false;
  // A warp function's mark, and the number of instructions before the pause that store its arguments.
  std::optional<llvm::Instruction> call;
  size_t stores = 0;

  // Whether code that runs in lockstep starts here. It passes the other pauses where it can, except polls.
  bool starts_lockstep() const { return together || wait == Wait::barrier; }

  // The state of a thread that stops here, where `region` is this pause's number.
  int32_t state(size_t region) const {
    return state_of(together ? Wait::barrier : wait, static_cast<int32_t>(region));
  }
};

// A kernel's pauses; element 0 stands for its entry. Of two with the same Wait, the earlier resumes first.
using Pauses = std::vector<Pause>;

// A "mark" is a call of one of these, and stands for a pause. The headers in builtin/ call the barrier and
// the warp functions (listed in pauses.cpp); mark_turns() and mark_polls() add the others.
inline constexpr std::string_view barrier_mark = "@__cp_barrier";
inline constexpr std::string_view turn_mark = "@cp.turn";
inline constexpr std::string_view round_mark = "@cp.round";  // A turn resumed after the rest of its loop.
inline constexpr std::string_view poll_mark = "@cp.poll";
inline constexpr std::string_view active_lanes_mark = "@__cp_warp_active";
// This call is not a pause. Code in lockstep makes it before one, with the mask of the lanes that the pause
// waits for, and gets true if it may go on without stopping.
inline constexpr std::string_view passing_mark = "@cp.passes";

llvm::Instruction call_of(std::string_view mark);
bool is_pause(const llvm::Instruction& instruction);
// What a mark waits for, and computes. The label is empty.
Pause pause_of(const llvm::Instruction& mark);

// Starts a basic block at each mark, and turns the warp functions' arguments and results into accesses to
// %cp.paused, the block's PausedThreads. The addresses in `fixed` point at memory that never changes.
Pauses split_at_pauses(llvm::Function& kernel, const std::set<std::string, std::less<>>& fixed);

// The same for a kernel that runs in lockstep (lockstep/lockstep.hpp). A mark that lanes in step can always
// pass stays a call, and is no pause. Empty if its lanes might fall out of step.
std::optional<Pauses> split_for_lockstep(llvm::Function& kernel,
                                         const std::set<std::string, std::less<>>& fixed);

}  // namespace cp::cpu
