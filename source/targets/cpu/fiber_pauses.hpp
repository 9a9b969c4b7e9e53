// The pauses of code that runs on fibers. There a pause is a call of the runtime, and any function may have
// one.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// Adds the turns and polls that each function needs, and makes every mark a call of `pause_symbol`. The
// functions must already use the values of context.hpp.
void call_runtime_at_pauses(llvm::Module& module);

}  // namespace cp::cpu
