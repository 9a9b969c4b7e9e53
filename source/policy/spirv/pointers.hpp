// Translates SPIR-V into the pointer-flow IR.
#pragma once

#include "ir/spirv/module.hpp"
#include "policy/flow/flow.hpp"

namespace cp::policy::spirv {

using namespace cp::spirv;

struct Traced {
  flow::Program program;          // A site is an index into its function's body.
  std::vector<size_t> functions;  // For each of the program's, its index in the module.
};

Traced trace_pointers(const Index& index);

}  // namespace cp::policy::spirv
