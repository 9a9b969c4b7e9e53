// AMD's intrinsics for lanes and for mathematics, as functions that the host can run.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::hip {

// Replaces each of AMD's intrinsics that the module still calls. One that has no stand-in, such as those that
// printf and malloc use, ends the kernel with its name. A wavefront has `lanes` lanes.
void define_intrinsics(llvm::Module& module, unsigned lanes);

}  // namespace cp::hip
