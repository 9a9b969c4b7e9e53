// The stand-in runs the IR that a code object was generated from, and not its instructions.
#pragma once

#include <string>
#include <string_view>

namespace cp::hip {

// Where the tests' wrapper of comgr puts that IR.
inline constexpr std::string_view ir_section = ".stand_in.ir";

// An external symbol of the result: the function that lets other threads run.
inline constexpr std::string_view yield_symbol = "stand_in.yield";

// From AMD's IR to the device IR that the host's toolchain takes.
std::string to_host_dialect(std::string_view text);

}  // namespace cp::hip
