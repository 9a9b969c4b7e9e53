// A linked module's kernels and variables, and the form in which a driver gets it.
//
// Launching. Set each KernelInfo::Parameter in order: one of size zero is local memory, whose size is in the
// launch's argument_sizes. With KernelInfo::shared_parameter, one more local parameter follows: the launch's
// dynamic shared memory (give it at least one byte).
//
// Variables. A module with any has the kernel `bind_kernel`, which is not among its KernelInfo. Run one
// thread of it after each load, before any other kernel. Its one parameter points to a uint64_t for each
// VariableInfo, in order. It copies external variables' addresses from there into their pointer slots, and
// writes the others' addresses there. Those others are also exported by symbol, for drivers that can look
// them up. Kernels reach external variables through the slots, so they need the driver's indirect access.
//
// A module that prints or asserts has one more external variable, last in that table: the mailbox of
// messages.hpp.
#pragma once

#include <map>

#include "build/toolchain.hpp"

namespace cp::spirv {

inline constexpr const char* bind_kernel = "cp_bind_variables";

// What loading and launching need to know, beyond what the program lists.
struct Needs {
  bool mailbox = false;
  std::map<std::string, uint64_t, std::less<>>
      block_threads;  // The most, of the kernels that have a limit of their own.

  // UINT64_MAX for any other kernel.
  uint64_t most_threads(std::string_view symbol) const;
  // What `bind_kernel` takes, for a program that lists `variables`.
  std::vector<build::VariableInfo> bound(std::vector<build::VariableInfo> variables) const;
};

struct Prepared {
  std::string module;  // It imports nothing but the driver's own functions.
  std::vector<build::KernelInfo> kernels;
  std::vector<build::VariableInfo> variables;
  Needs needs;
};

// Fails with BUILD_FAILED if a function is used but not defined. `managed` is Job::managed.
Prepared prepare(const std::string& module, const std::string& name, const std::vector<std::string>& managed);

}  // namespace cp::spirv
