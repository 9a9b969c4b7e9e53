// Intel's offline compiler, as a child process, and the names of its targets.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace cp::intel {

// "pvc", "acm-g10", or else "intel-" and the PCI device id in hexadecimal.
std::string target_of(uint32_t device_id);

// Fails with NOT_FOUND if that is no such name.
void require_offline_target(const std::string& target);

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
