// Runs llvm-link, opt and llvm-spirv as child processes.
#pragma once

#include "support/tool.hpp"

namespace cp::spirv {

// The IR changes with each version, so a tool must be of clang's own: the one beside it, or with its number.
Tool find_tool(const std::string& name);

// Runs a tool on `inputs`, which are contents, and returns what it writes. Adds its diagnostics to `log`.
std::string run_tool(const std::string& name, Strings arguments, const Strings& inputs,
                     const std::string& subject, std::string& log,
                     cp_result_t failure = CP_RESULT_ERROR_BUILD_FAILED);

}  // namespace cp::spirv
