// From LLVM IR to the pointer-flow IR.
#pragma once

#include "policy/flow/flow.hpp"
#include "policy/llvm/lower.hpp"

namespace cp::policy::llvm {

// It points into the module.
struct Traced {
  flow::Program program;
  std::vector<size_t> functions;          // For each of the program's, its index in the module.
  std::vector<const Instruction*> sites;  // What an access's or a call's `site` stands for.
};

Traced trace_pointers(const Module& module, const Interface& interface);

}  // namespace cp::policy::llvm
