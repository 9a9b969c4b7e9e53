// Policies as x86-64 instructions.
#pragma once

#include <memory>

#include "policy/llvm/lower.hpp"

namespace cp::policy::llvm {

// `level` is 1 to 4, as in x86-64-v4. With 0, for any other processor, only `cached` and `volatile` hold.
// The module must go to the code generator with no further optimisation.
std::unique_ptr<Emitter> x86_emitter(int level);

}  // namespace cp::policy::llvm
