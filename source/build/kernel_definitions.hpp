// The kernels that source defines, read without a compiler. Code under a false #if is read too.
#pragma once

#include <set>

#include "build/job.hpp"

namespace cp::build {

struct KernelDefinition {
  std::string name;  // Unqualified. Empty if a macro makes it.
  Strings scope;     // The namespaces around it, as far as they can be seen.
  bool is_template = false;
  Strings parameters;       // Their names; empty where there is none, or it is in doubt.
  bool open_ended = false;  // A pack, macro or #if follows those parameters, so their number is unknown.
};

struct KernelDefinitions {
  std::vector<KernelDefinition> all;
  std::set<std::string> fragments;  // The words from which macros may make a kernel's name.
};

KernelDefinitions find_kernel_definitions(const Unit& source);

// "gemm" of "ns::gemm<float>".
std::string_view bare_name(std::string_view name);

}  // namespace cp::build
