// The driver's names that this library exports, for programs that link the driver.
#pragma once

#include <string_view>

namespace cp::preload {

bool is_exported(std::string_view name);
// Whether an address is in this library's code.
bool is_ours(const void* address);

}  // namespace cp::preload
