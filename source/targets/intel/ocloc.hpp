// Intel's offline compiler, as a child process.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace cp::intel {

bool has_ocloc();

// For the cache key. It runs nothing.
std::string ocloc_identity();
// For Toolchain::compilers.
std::string describe_ocloc();

// These fail with UNAVAILABLE if ocloc, or its disassembler, is not installed.
std::string compile_with_ocloc(const std::string& module, const std::string& target,
                               const std::vector<std::string>& options, std::string& log);
// The code of each kernel by its symbol. Functions that kernels share are under other names.
std::map<std::string, std::string> disassemble_with_ocloc(std::string binary, const std::string& target);

}  // namespace cp::intel
