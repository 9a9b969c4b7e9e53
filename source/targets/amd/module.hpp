// The checks and edits that AMD's LLVM IR needs, apart from policies.
#pragma once

#include "build/toolchain.hpp"
#include "policy/llvm/lower.hpp"

namespace cp::amd {

// Fails with INVALID_IMAGE unless the unit is IR for this target, or for any AMD GPU.
llvm::Module parse_for(const build::Unit& unit, const std::string& target);

// Returns the IR of source with every parameter named, with system-scope atomics that hold on any memory, and
// without what differs from run to run.
std::string tidy(llvm::Module module, const build::Unit& source);

policy::llvm::Interface interface_of(const llvm::Module& module);

// Does this part of the optimiser's work for -O0. LLVM 19's code generator crashes on such a function.
void remove_unused_internal_functions(llvm::Module& module);

// Fails with BUILD_FAILED if a function is used but not defined.
void require_definitions(const llvm::Module& module);

// Makes code read the address of each undefined or managed variable from a pointer slot, since AMD's loader
// cannot bind a symbol to an address. Marks __constant__ variables read-only, so that the code object shows
// their kind. Returns the managed variables whose initial value was lost.
std::set<std::string> place_variables(llvm::Module& module, const std::vector<std::string>& managed);

}  // namespace cp::amd
