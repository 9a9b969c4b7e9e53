// Links units of device IR into one module, the "merged module" that the later passes take.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// Clang's address spaces for CUDA.
enum AddressSpace : uint32_t { global_space = 1, shared_space = 3, constant_space = 4 };

// Gives one module in which kernels and variables are the only external definitions, every function is used,
// and no variable's value can be assumed. Fails with BUILD_FAILED if two units define one name.
// Clang gives static kernels and variables longer names, which they lose again unless `keeps_long_names`.
llvm::Module merge(std::vector<llvm::Module> units, bool keeps_long_names);

// These queries are valid only on a merged module.
bool is_kernel(const llvm::Function& function);
bool is_variable(const llvm::Global& global);
bool is_constant(const llvm::Global& variable);
// The most threads in a block that __launch_bounds__ allows; empty if it is not given.
std::optional<uint64_t> launch_bound(const llvm::Function& kernel);

}  // namespace cp::cpu
