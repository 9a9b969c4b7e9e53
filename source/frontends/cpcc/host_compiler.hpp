// The command lines of the programs that compile, link and archive host code.
#pragma once

#include "frontends/cpcc/source.hpp"

namespace cp::cpcc {

// The compiler with every option for this source, and the source. What to make of it is still to be added.
Strings host_compile_line(const Command& command, const Source& source);

// Clang, for a small C file that cpcc wrote.
Strings generated_compile_line();

// The compiler that links, with its options. `inputs` come before libcp's libraries.
Strings host_link_line(const Command& command, const std::vector<Input>& inputs);

std::string archiver(const Command& command);

// Whether a C++ file includes one of HIP's headers.
bool includes_hip(const Source& source);

// -D options for the macros that options such as -fopenmp and -mavx2 define in host code. The device pass
// reads host code too, and must see the same types.
Strings macros_of_host_options(const Command& command);

}  // namespace cp::cpcc
