// What a cubin holds, read without a driver.
#pragma once

#include "core/toolchain.hpp"
#include "cuda/target.hpp"

namespace cp::cuda {

struct Cubin {
  Target target;
  bool relocatable = false;
  std::vector<core::KernelInfo> kernels;
  std::vector<core::VariableInfo> variables;
  std::vector<std::string> undefined_functions;  // Beside those that the driver provides.
  std::vector<std::string> exports;              // Symbols that no other unit may define.
};

// Whether the external variables of a cubin that was read are undefined symbols, and not slots.
bool is_relocatable(std::string_view cubin);

// Fails with INVALID_IMAGE if it is truncated, or an ELF file of another machine.
Cubin read_cubin(std::string_view bytes, const std::string& name);

}  // namespace cp::cuda
