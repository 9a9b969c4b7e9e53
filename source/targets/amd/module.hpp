// The edits that AMD's IR needs beside policies.
#pragma once

#include "build/toolchain.hpp"
#include "policy/llvm/lower.hpp"

namespace cp::amd {

// Fails with INVALID_IMAGE unless the unit is IR for this target, or for any AMD GPU.
llvm::Module parse_for(const build::Unit& unit, const std::string& target);

// hiprtc's IR, with every parameter named and nothing that differs from run to run.
std::string tidy(std::string_view text, const build::Unit& source);

policy::llvm::Interface interface_of(const llvm::Module& module);

// Fails with BUILD_FAILED if a function is used but not defined.
void require_definitions(const llvm::Module& module);

// AMD's loader binds no symbol to a given address, so code reads the address of each undefined or managed
// variable from a slot. Constant variables go where the code object shows them to be such. Returns the
// managed variables whose initial value was lost.
std::set<std::string> place_variables(llvm::Module& module, const std::vector<std::string>& managed);

}  // namespace cp::amd
