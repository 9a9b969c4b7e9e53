// Finds where a kernel counts on the lanes of a warp to run in step, and makes them take turns there.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::spirv {

// A call at which a lane waits until no lane of its warp is at an earlier place.
inline constexpr std::string_view turn_function = "@__cp_turn";

bool is_volatile_access(const llvm::Instruction& instruction);

// Code such as `v[t] += v[t + 16]; v[t] += v[t + 8];` passes values between lanes with only `volatile`. This
// puts a turn before each access that must not overlap an earlier one. The kernel has all such code inlined.
void mark_turns(llvm::Function& kernel, const llvm::Module& module);

}  // namespace cp::spirv
