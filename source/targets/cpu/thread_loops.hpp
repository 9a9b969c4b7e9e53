// Turns a kernel, which describes one thread, into a function that runs blocks.
#pragma once

#include <string>

#include "targets/cpu/manifest.hpp"
#include "targets/cpu/merge.hpp"

namespace cp::cpu {

inline constexpr std::string_view host_attributes = R"(nounwind "prefer-vector-width"="512")";

// Adds a function with the kernel's name, which takes the kernel's parameters, then the BlockState and its
// three memories. Returns the private bytes that each thread needs. `shares_state` says that the kernel may
// call a function that asks the runtime for indices or shared memory. `level` is x86_level()'s.
uint64_t add_thread_loops(llvm::Module& module, const llvm::Function& kernel, bool shares_state,
                          int level = 0);

// Adds the EntryFunction that unpacks the arguments for such a function.
void add_entry(llvm::Module& module, const build::KernelInfo& kernel);

}  // namespace cp::cpu
