// What is done to the IR of each unit of CUDA or HIP source, as clang wrote it.
#pragma once

#include <functional>

#include "ir/llvm/ir.hpp"

namespace cp::spirv {

// Turns calls of printf into those of device/messages.hip, __launch_bounds__ into an attribute, and empty
// assembly into a fence.
void lower_source_unit(llvm::Module& unit);

// Whether a kernel is from such a unit, and not from OpenCL C or SPIR-V.
bool is_from_source(const llvm::Function& kernel, const llvm::Module& module);

// The most threads in a block that __launch_bounds__ allows; empty if it is not given.
std::optional<uint64_t> launch_bound(const llvm::Function& kernel, const llvm::Module& module);

// Notes its file and line at each call that SPIR-V cannot make, such as one of malloc. Only if there is such
// a call, `with_lines` is asked for the same unit with line tables.
void note_impossible_calls(llvm::Module& unit, const std::function<llvm::Module()>& with_lines);

// Whether IR may have such a note.
bool has_impossible_calls(std::string_view ir);

// Fails with UNSUPPORTED if such a call is left in an optimised program.
void refuse_impossible_calls(const llvm::Module& module);

}  // namespace cp::spirv
