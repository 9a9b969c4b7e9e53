// Host code for debugging, in which a kernel stays a function for one thread. fiber_blocks.hpp runs it.
#pragma once

#include "targets/cpu/debug_options.hpp"
#include "targets/cpu/manifest.hpp"
#include "targets/cpu/merge.hpp"

namespace cp::cpu {

// For the front end's IR. Lets only libcp's own functions be inlined, so that each of the user's has a frame.
void keep_frames(llvm::Module& module);

// Takes a module that has nothing of the GPU left, and the shared variables that were removed from it. Each
// kernel gets the parameters that add_entry() expects, and its entry in `manifest` its shared variables.
void make_fiber_code(llvm::Module& module, const std::vector<llvm::Global>& shared, const DebugOptions& debug,
                     Manifest& manifest);

}  // namespace cp::cpu
