// Instruction sets, by the names that clang's -march takes: the four x86-64 levels, or armv8-a.
#pragma once

#include <string>
#include <string_view>

namespace cp::cpu {

// The highest instruction set that this processor runs.
std::string native_architecture();

bool runs_here(std::string_view architecture);

// Fails with UNSUPPORTED unless the instruction set is of this processor's family.
void check_known(std::string_view architecture);

// 1 to 4 for x86-64 and its later levels; 0 for anything else.
int x86_level(std::string_view architecture);

}  // namespace cp::cpu
