// Integer division that never traps, and that the vectoriser may run for inactive threads too.
#pragma once

#include "targets/cpu/merge.hpp"

namespace cp::cpu {

// Replaces each division and remainder whose divisor is not a constant with a call, for two reasons.
//   - x86 traps on a divisor of 0, and on the least integer divided by -1. A GPU gives a result.
//   - LLVM's vectoriser must not let an inactive thread trap, so it divides under a mask. Where it then takes
//     the quotient to be the same in all threads, it reads that of the first, which may be inactive.
void replace_divisions(llvm::Module& module);

}  // namespace cp::cpu
