// Reads the target, kernels and variables of an AMD code object.
#pragma once

#include "build/toolchain.hpp"

namespace cp::amd {

struct CodeObject {
  std::string target;
  std::vector<build::KernelInfo> kernels;
  std::vector<build::VariableInfo> variables;
};

// Fails with INVALID_IMAGE if it is truncated, not linked, or an ELF file of another machine.
CodeObject read_code_object(std::string_view bytes, const std::string& name);

// The source's name for a parameter that LLVM calls "in.coerce".
std::string source_name(std::string_view parameter);

}  // namespace cp::amd
