// Finds races on shared variables that do no harm on NVIDIA's GPUs, so that real programs have them.
#pragma once

#include <set>
#include <string>

#include "targets/cpu/merge.hpp"

namespace cp::cpu {

// Code such as `if (lane < 8) s[t] += s[t + 8]; if (lane < 4) s[t] += s[t + 4];` has a race by CUDA's rules,
// but works on its GPUs. It shows as a load and a store, with no barrier between, whose addresses differ by a
// few lanes. In a kernel with no barrier at all, it also shows as a load whose address grows from lane to
// lane by another amount than a store's, as in a transpose. Returns the pointers of all the kernel's accesses
// to such variables.
std::set<std::string> pointers_shared_by_neighbours(const llvm::Function& kernel, const llvm::Module& module);

// Whether the kernel reads a shared element in every warp, and then, with no barrier between, each warp
// writes its own element of that variable. Two block sums in a row often do. On a GPU the first sum's result
// is read long before the second sum's shuffles end, so one warp must not run ahead of the others there.
bool warps_overwrite_shared_results(const llvm::Function& kernel, const llvm::Module& module);

}  // namespace cp::cpu
