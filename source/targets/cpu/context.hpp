// The values through which generated code knows where it is: indices and shared memory.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "ir/llvm/globals.hpp"
#include "support/text.hpp"
#include "targets/cpu/abi.hpp"
#include "targets/cpu/merge.hpp"

namespace cp::cpu {

struct Index {
  std::string_view name;  // Its name in clang's intrinsic and in value(): "tid".
  size_t offset;          // In BlockState.

  std::string value(size_t axis) const { return cat("%cp.", name, '.', "xyz"[axis]); }
};

inline constexpr Index thread_id{"tid", offsetof(BlockState, thread_id)};
inline constexpr Index block_id{"ctaid", offsetof(BlockState, block_id)};
inline constexpr Index block_size{"ntid", offsetof(BlockState, block)};
inline constexpr Index grid_size{"nctaid", offsetof(BlockState, grid)};
inline constexpr std::array indices{thread_id, block_id, block_size, grid_size};

inline constexpr std::string_view index_intrinsic = "@llvm.nvvm.read.ptx.sreg.";

// Two lines of IR that read a field of %cp.state into `value`, or write it.
std::string read_state(std::string_view value, std::string_view type, size_t offset);
std::string write_state(std::string_view value, size_t offset);

// Lines of IR that define %cp.shared and %cp.dynamic, the addresses of static and dynamic shared memory.
std::string read_shared_memory();

inline bool is_shared_memory(std::string_view value) {
  return value == "%cp.shared" || value == "%cp.dynamic";
}

// Where each shared variable is, as the instruction that gives its address.
using SharedAddresses = llvm::Addresses;

// Makes a function use the values above, instead of intrinsics and shared variables.
void use_context(llvm::Function& function, const SharedAddresses& shared);

// Makes a function that stays out of line ask the runtime for those values.
void fetch_context(llvm::Function& function);

}  // namespace cp::cpu
