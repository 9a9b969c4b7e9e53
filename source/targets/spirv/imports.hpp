// Rewriting what a module imports into what a launch or a load can give it.
#pragma once

#include <set>

#include "build/toolchain.hpp"
#include "ir/spirv/module.hpp"

namespace cp::spirv {

// Removes global variables. Only names, decorations and entry points may still refer to them.
void remove_variables(Module& module, const std::set<Id>& variables);

// Replaces these Workgroup variables by a last parameter in the functions that reach them, which it returns.
std::set<Id> pass_dynamic_shared(Module& module, const std::set<Id>& variables);

// Turns the external variables into pointer slots, and adds `bind_kernel`. The two lists are parallel.
void add_binding(Module& module, const std::vector<build::VariableInfo>& variables,
                 const std::vector<Id>& ids);

}  // namespace cp::spirv
