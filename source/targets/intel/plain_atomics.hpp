// Intel's compiler writes an atomic load as an atomic "or", and an atomic store as an exchange. Ponte Vecchio
// cannot do those on the host's memory, and ends the kernel.
#pragma once

#include <string>

namespace cp::intel {

// Turns atomic loads and stores into volatile ones between fences. `name` is for messages.
std::string with_plain_atomics(const std::string& module, const std::string& name);

}  // namespace cp::intel
