// What a cubin holds, read without a driver.
#pragma once

#include "build/toolchain.hpp"
#include "targets/nvidia/target.hpp"

namespace cp::nvidia {

struct Cubin {
  Target target;
  bool relocatable = false;
  std::vector<build::KernelInfo> kernels;
  std::vector<build::VariableInfo> variables;
  std::vector<std::string> undefined_functions;  // Beside those that the driver provides.
  std::vector<std::string> exports;              // Symbols that no other unit may define.
};

// Whether the external variables of a cubin that was read are undefined symbols, and not slots.
bool is_relocatable(std::string_view cubin);

// Fails with INVALID_IMAGE if it is truncated, or an ELF file of another machine.
Cubin read_cubin(std::string_view bytes, const std::string& name);

}  // namespace cp::nvidia
