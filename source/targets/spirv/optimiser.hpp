// From the linked IR of a program to the bitcode that llvm-spirv takes.
#pragma once

#include "support/text.hpp"

namespace cp::spirv {

// The code of device/, for a cache key.
std::string device_code_identity();

// `level` is an option such as -O2, and `subject` names the program in messages. Adds diagnostics to `log`.
std::string optimised(const std::string& linked, const std::string& level, const std::string& subject,
                      std::string& log);

}  // namespace cp::spirv
