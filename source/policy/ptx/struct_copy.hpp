// Compilers copy a struct passed by value to the stack in words of any size, often in a loop.
#pragma once

#include "policy/ptx/values.hpp"

namespace cp::policy::ptx {

// If the store at `at` is part of such a copy, adds the flow of the struct's pointers and returns true.
bool translate_struct_copy(const Code& code, Values& values, flow::Function& graph, uint32_t at);

}  // namespace cp::policy::ptx
