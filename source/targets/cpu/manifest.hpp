// Lists host code's kernels and variables, in comment lines before host IR or after a binary's library.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "build/toolchain.hpp"

namespace cp::cpu {

struct Manifest {
  struct Kernel {
    build::KernelInfo info;
    uint64_t shared_bytes = 0;   // Static.
    uint64_t private_bytes = 0;  // For each thread.
    bool flushes = false;        // It runs in the processor's mode that flushes denormals to zero.
    uint32_t launch_bound = 0;   // The most threads of a block; 0 if the kernel sets no limit.
    bool fibers = false;         // Its entry runs one thread, not blocks. See fiber_blocks.hpp.
    // With fibers: the size of each of the program's static shared variables, or 0 if the kernel never uses
    // it.
    std::vector<uint64_t> shared_variables;
  };
  std::string architecture;
  std::vector<Kernel> kernels;
  std::vector<build::VariableInfo> variables;
};

std::string to_string(const Manifest& manifest);

bool starts_with_manifest(std::string_view text);

// Fails with INVALID_IMAGE if the text is damaged or too new. `name` is for messages.
Manifest parse_manifest(std::string_view text, std::string_view name);

}  // namespace cp::cpu
