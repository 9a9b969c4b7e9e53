// Finds the shared variables through which a warp's lanes pass values with neither a barrier nor `volatile`.
#pragma once

#include <set>
#include <string>

#include "targets/cpu/merge.hpp"

namespace cp::cpu {

// Code such as `if (lane < 8) s[t] += s[t + 8]; if (lane < 4) s[t] += s[t + 4];` has a race by CUDA's rules,
// but works on its GPUs. It shows as a load and a store, with no barrier between, whose addresses differ by a
// few lanes. Returns the pointers of all the kernel's accesses to such variables.
std::set<std::string> pointers_shared_by_neighbours(const llvm::Function& kernel, const llvm::Module& module);

}  // namespace cp::cpu
