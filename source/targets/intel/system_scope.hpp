// Adds system-scope fences, since Intel's compiler may silently give that scope only a device's fence.
#pragma once

#include <string>

namespace cp::intel {

// Adds the system's fence to each atomic and barrier that orders memory at that scope, where the target needs
// one. Fails with UNSUPPORTED where it has none. On Ponte Vecchio, with_plain_atomics() comes first. `name`
// is for messages.
std::string with_system_fences(const std::string& module, const std::string& name, const std::string& target);

}  // namespace cp::intel
