// Guards against two faults of LLVM's loop vectoriser. Each hides a fact about an address, by combining it
// with a zero that the compiler cannot see. The loop is still vectorised.
#pragma once

#include "ir/llvm/ir.hpp"

namespace cp::cpu {

// The vectoriser joins accesses such as p[2 * i] and p[2 * i + 1] into one. In a loop that is marked parallel
// it does so even across another access of the same thread, which may be to the same place. This hides the
// distance between all accesses of `thread` that have such an access between them. It returns false if there
// are accesses that it cannot guard, and then the loop must not be marked.
bool keep_access_order(llvm::Function& thread, llvm::Module& module);

// Marks a function that libcp has vectorised itself, and whose loops LLVM is told to leave alone.
inline constexpr std::string_view vectorised_attribute = R"("cp.vectorised")";

// The vectoriser treats an index such as (i + 17) & 127 as consecutive, after a check that it does not wrap.
// LLVM 22 drops that check if it has one for a wider index. This hides what such an index is.
void hide_narrow_indices(llvm::Module& module);

// Makes the zeros plain again in a module that has been vectorised, so that policies can trace its pointers.
void remove_guards(llvm::Module& module);

}  // namespace cp::cpu
