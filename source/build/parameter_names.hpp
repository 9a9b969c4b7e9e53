// Kernels' parameter names, which PTX loses, and LLVM IR in part.
#pragma once

#include "build/job.hpp"

namespace cp::build {

struct Signature {
  std::string symbol;
  size_t parameters;
};

// Reads the kernels' definitions in the source and what it includes, unpreprocessed. A parameter gets no name
// if a macro writes that or the kernel's, or if several definitions could be the kernel and they differ
// there.
std::vector<Unit::ParameterNames> find_parameter_names(const Unit& source,
                                                       const std::vector<Signature>& kernels);

}  // namespace cp::build
